/* Makes a C or C++ program a backend of opkiln: opkiln test --backend exec:./program CASES
 *
 * It needs C99 and POSIX. Include it first, and in one file only. example.c shows its use. */
#ifndef OPKILN_H
#define OPKILN_H

#if defined(__STRICT_ANSI__) && !defined(_POSIX_C_SOURCE)
#define _POSIX_C_SOURCE 200809L
#endif

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { OPKILN_MAX_RANK = 12, OPKILN_GUARD = 512 /* bytes on either side of a tensor, which a kernel must leave alone */ };

/* What a callback returns: OPKILN_OK, or the result of opkiln_decline, opkiln_error, opkiln_fatal or opkiln_fault. */
typedef enum { OPKILN_OK, OPKILN_DECLINED, OPKILN_ERROR, OPKILN_FATAL, OPKILN_FAULT } opkiln_status;

typedef struct {
    const char *dtype;  /* such as "float32"; "null" if the tensor is absent or never read */
    const char *layout; /* such as "ARRAY" or "NHWC" */
    void *data;         /* 64-byte aligned; the same for an output and the input that it overwrites */
    size_t bytes;       /* from the first element to the last, gaps included */
    int rank;
    int64_t count, shape[OPKILN_MAX_RANK], strides[OPKILN_MAX_RANK]; /* in elements */
    /* Unless bits is 0, the code q stands for (q - offset) * 2^position / scale. */
    struct { int bits, position, offset, tie; double scale; } fixed;
} opkiln_tensor;

typedef struct { char *text; const char **words; int count; } opkiln__line;
typedef struct { unsigned char *data; size_t size, room; int is_output; uint64_t hash; const char *label; } opkiln__buffer;

typedef struct opkiln_call {
    const char *op;
    const char *algorithm; /* the one to run, or "" */
    int threads;           /* a limit, if not 0 */
    int input_count, output_count;
    opkiln_tensor *inputs, *outputs;
    void *state; /* yours */

    /* The rest is the header's own. */
    opkiln__line *lines_;
    opkiln__buffer *buffers_;
    int line_count_, buffer_count_;
    const char *fault_kind_;
    char message_[1024];
    struct opkiln_call *next_;
} opkiln_call;

/* Set run, or else time. The rest may be NULL. */
typedef struct {
    /* Fills the outputs once. The host's clock times it. */
    opkiln_status (*run)(opkiln_call *call);
    /* Runs the call so many times, and says how long that took. If transfer is set, it copies
     * the outputs to the device first and back afterwards, off the clock. */
    opkiln_status (*time)(opkiln_call *call, int64_t runs, int transfer, double *seconds);
    /* Come before the first run of a call, and after the last. Several calls may be loaded at once. */
    opkiln_status (*load)(opkiln_call *call);
    void (*unload)(opkiln_call *call);
    /* Calls opkiln_algorithm for each way to run the call, your own choice first. */
    opkiln_status (*algorithms)(opkiln_call *call);
    /* The hardware and libraries, unless kernels run on opkiln's own processor. */
    const char *device;
} opkiln_backend;

/* Each takes a message as printf does. After opkiln_fatal, opkiln starts a new process.
 * opkiln_fault fails the case for what only a run can see, of a kind such as "out_of_bounds". */
#define opkiln_decline(call, ...) opkiln__say(call, OPKILN_DECLINED, NULL, __VA_ARGS__)
#define opkiln_error(call, ...) opkiln__say(call, OPKILN_ERROR, NULL, __VA_ARGS__)
#define opkiln_fatal(call, ...) opkiln__say(call, OPKILN_FATAL, NULL, __VA_ARGS__)
#define opkiln_fault(call, kind, ...) opkiln__say(call, OPKILN_FAULT, kind, __VA_ARGS__)

/* A parameter, or its default. Enums are text, and bools are numbers. A wrong name ends the process. */
static inline const char *opkiln_text(const opkiln_call *call, const char *name);
static inline double opkiln_number(const opkiln_call *call, const char *name);
/* Stores up to limit numbers of a repeated parameter, and returns how many it has. */
static inline int opkiln_list(const opkiln_call *call, const char *name, double *numbers, int limit);
/* Whether the case itself sets a parameter. */
static inline int opkiln_given(const opkiln_call *call, const char *name);
/* Where the element with that row-major index lies, in elements from data. */
static inline int64_t opkiln_offset(const opkiln_tensor *t, int64_t index);
/* declined is "", or why the algorithm cannot run this call. */
static inline void opkiln_algorithm(const char *id, int64_t workspace, const char *name, const char *declined);
/* Answers opkiln until it is done, and returns the exit status. What the process prints goes to standard error. */
static inline int opkiln_serve(const opkiln_backend *backend);

/* The rest is the implementation. */

static FILE *opkiln__out;
static opkiln_call *opkiln__freed; /* the calls freed since the last one came, whose memory the next may take */

static inline void opkiln__require(int ok, const char *problem, const char *detail) {
    if (ok) return;
    fprintf(stderr, "opkiln.h: %s%s\n", problem, detail);
    exit(1);
}

static inline opkiln_status opkiln__say(opkiln_call *call, opkiln_status status, const char *kind, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(call->message_, sizeof call->message_, format, values);
    va_end(values);
    call->fault_kind_ = kind;
    return status;
}

/* Adds a zeroed element to an array, and returns its address. */
#define OPKILN__APPEND(type, array, count) ((array) = (type *)opkiln__grow(array, (size_t)(count), sizeof(type)), &(array)[(count)++])

/* The capacity is not stored: it doubles whenever count is 0 or a power of two. */
static inline void *opkiln__grow(void *array, size_t count, size_t size) {
    if ((count & (count - 1)) == 0) array = realloc(array, (2 * count + 1) * size);
    opkiln__require(array != NULL, "out of memory", "");
    memset((char *)array + count * size, 0, size);
    return array;
}

static inline void opkiln__put(const char *word) {
    putc(' ', opkiln__out);
    for (const unsigned char *c = (const unsigned char *)word; *c; c++) fprintf(opkiln__out, *c <= ' ' || *c == '%' ? "%%%02X" : "%c", *c);
}

/* Reads a line and splits it into words. At the end of the input it has none. */
static inline opkiln__line opkiln__receive(void) {
    opkiln__line line = {NULL, NULL, 0};
    size_t capacity = 0;
    if (getline(&line.text, &capacity, stdin) <= 0) return line;
    char *to = line.text;
    *OPKILN__APPEND(const char *, line.words, line.count) = to;
    for (const char *from = to; *from && *from != '\n'; from++) {
        if (*from == ' ') {
            *to++ = 0;
            *OPKILN__APPEND(const char *, line.words, line.count) = to;
        } else if (*from == '%' && from[1] && from[2]) {
            const char digits[] = {from[1], from[2], 0};
            *to++ = (char)strtol(digits, NULL, 16), from += 2;
        } else {
            *to++ = *from;
        }
    }
    *to = 0;
    return line;
}

static inline const char *opkiln__word(const opkiln__line *line, int i) {
    opkiln__require(i < line->count, "a request was cut short", "");
    return line->words[i];
}

static inline int opkiln__is(const opkiln__line *line, int i, const char *word) { return strcmp(opkiln__word(line, i), word) == 0; }
static inline int64_t opkiln__int(const opkiln__line *line, int i) { return strtoll(opkiln__word(line, i), NULL, 10); }
static inline void opkiln__drop(opkiln__line *line) { free(line->text), free((void *)line->words); }

static inline const opkiln__line *opkiln__param(const opkiln_call *call, const char *name, int required) {
    for (const opkiln__line *line = call->lines_; line < call->lines_ + call->line_count_; line++)
        if ((opkiln__is(line, 0, "param") || opkiln__is(line, 0, "default")) && opkiln__is(line, 1, name)) return line;
    opkiln__require(!required, "this call has no parameter ", name);
    return NULL;
}

static inline const char *opkiln_text(const opkiln_call *call, const char *name) { return opkiln__word(opkiln__param(call, name, 1), 3); }
static inline double opkiln_number(const opkiln_call *call, const char *name) { return strtod(opkiln_text(call, name), NULL); }

static inline int opkiln_list(const opkiln_call *call, const char *name, double *numbers, int limit) {
    const opkiln__line *line = opkiln__param(call, name, 1);
    for (int i = 0; i < limit && i + 3 < line->count; i++) numbers[i] = strtod(line->words[i + 3], NULL);
    return line->count - 3;
}

static inline int opkiln_given(const opkiln_call *call, const char *name) {
    const opkiln__line *line = opkiln__param(call, name, 0);
    return line && opkiln__is(line, 0, "param");
}

static inline int64_t opkiln_offset(const opkiln_tensor *t, int64_t index) {
    int64_t offset = 0;
    for (int axis = t->rank - 1; axis >= 0; index /= t->shape[axis--]) offset += index % t->shape[axis] * t->strides[axis];
    return offset;
}

static inline void opkiln_algorithm(const char *id, int64_t workspace, const char *name, const char *declined) {
    fputs("algorithm", opkiln__out), opkiln__put(id), fprintf(opkiln__out, " %lld", (long long)workspace);
    opkiln__put(name), opkiln__put(declined), putc('\n', opkiln__out);
}

/* Writes two bytes in turn. */
static inline void opkiln__fill(unsigned char *data, size_t size, int64_t even, int64_t odd) {
    for (size_t i = 0; i < size && i < 2; i++) data[i] = (unsigned char)(i ? odd : even);
    for (size_t done = 2; done < size; done *= 2) memcpy(data + done, data, done < size - done ? done : size - done);
}

enum { OPKILN__EVEN = 0xfa, OPKILN__ODD = 0x7f }; /* a NaN in every float type */

static inline void opkiln__arm(unsigned char *guard) { opkiln__fill(guard, OPKILN_GUARD, OPKILN__EVEN, OPKILN__ODD); }

static inline int opkiln__intact(const unsigned char *guard) {
    return guard[0] == OPKILN__EVEN && guard[1] == OPKILN__ODD && memcmp(guard, guard + 2, OPKILN_GUARD - 2) == 0;
}

/* The last word may reach into the guard. */
static inline uint64_t opkiln__hash(const opkiln__buffer *b) {
    uint64_t hash = 0, word;
    for (size_t i = 0; i < b->size; i += sizeof word) {
        memcpy(&word, b->data + i, sizeof word);
        hash = ((hash << 29 | hash >> 35) ^ word) * 0x9e3779b97f4a7c15u;
    }
    return hash;
}

static inline void opkiln__read(opkiln__buffer *b) { opkiln__require(fread(b->data, 1, b->size, stdin) == b->size, "data was cut short: ", b->label); }

/* Prefers spare memory of up to twice the size, as new pages cost more than the transfer into them. */
static inline void opkiln__allocate(opkiln__buffer *b) {
    for (opkiln_call *call = opkiln__freed; call; call = call->next_)
        for (opkiln__buffer *spare = call->buffers_; spare < call->buffers_ + call->buffer_count_; spare++)
            if (spare->data && b->size <= spare->room && spare->room / 2 <= b->size) {
                b->data = spare->data, b->room = spare->room, spare->data = NULL;
                return;
            }
    void *memory = NULL;
    opkiln__require(b->size < SIZE_MAX / 2 && posix_memalign(&memory, 64, b->size + 2 * OPKILN_GUARD) == 0, "out of memory for ", b->label);
    b->data = (unsigned char *)memory + OPKILN_GUARD, b->room = b->size;
}

static inline void opkiln__free_spares(void) {
    while (opkiln__freed) {
        opkiln_call *call = opkiln__freed;
        opkiln__freed = call->next_;
        for (int i = 0; i < call->line_count_; i++) opkiln__drop(&call->lines_[i]);
        for (int i = 0; i < call->buffer_count_; i++)
            if (call->buffers_[i].data) free(call->buffers_[i].data - OPKILN_GUARD);
        free(call->lines_), free(call->buffers_), free(call->inputs), free(call->outputs), free(call);
    }
}

static inline void opkiln__free(opkiln_call *call) { call->next_ = opkiln__freed, opkiln__freed = call; }

static inline void opkiln__add_buffer(opkiln__buffer *b, const opkiln__line *line) {
    b->is_output = opkiln__is(line, 1, "out"), b->size = (size_t)opkiln__int(line, 2), b->label = opkiln__word(line, 3);
    opkiln__allocate(b);
    opkiln__arm(b->data - OPKILN_GUARD), opkiln__arm(b->data + b->size);
}

static inline void opkiln__add_tensor(opkiln_tensor *t, const opkiln__line *line, const opkiln_call *call) {
    t->dtype = opkiln__word(line, 1), t->layout = "";
    if (opkiln__is(line, 1, "null")) return;
    const int64_t buffer = opkiln__int(line, 3), rank = opkiln__int(line, 4);
    opkiln__require(0 <= buffer && buffer < call->buffer_count_ && 0 <= rank && rank <= OPKILN_MAX_RANK, "a tensor is malformed", "");
    t->layout = line->words[2], t->data = call->buffers_[buffer].data, t->bytes = call->buffers_[buffer].size;
    t->rank = (int)rank, t->count = 1;
    for (int axis = 0; axis < t->rank; axis++) {
        t->count *= t->shape[axis] = opkiln__int(line, 5 + axis);
        t->strides[axis] = opkiln__int(line, 5 + t->rank + axis);
    }
}

/* Reads the rest of a request that carries a call. The call keeps every line, as its strings lie there. */
static inline opkiln_call *opkiln__receive_call(opkiln__line line) {
    opkiln_call *call = (opkiln_call *)opkiln__grow(NULL, 0, sizeof *call);
    call->op = opkiln__word(&line, 2), call->algorithm = "";
    for (; !opkiln__is(&line, 0, "end"); line = opkiln__receive()) {
        *OPKILN__APPEND(opkiln__line, call->lines_, call->line_count_) = line;
        if (opkiln__is(&line, 0, "algorithm")) call->algorithm = opkiln__word(&line, 1);
        if (opkiln__is(&line, 0, "threads")) call->threads = (int)opkiln__int(&line, 1);
        if (opkiln__is(&line, 0, "buffer")) opkiln__add_buffer(OPKILN__APPEND(opkiln__buffer, call->buffers_, call->buffer_count_), &line);
        if (opkiln__is(&line, 0, "input")) opkiln__add_tensor(OPKILN__APPEND(opkiln_tensor, call->inputs, call->input_count), &line, call);
        if (opkiln__is(&line, 0, "output")) opkiln__add_tensor(OPKILN__APPEND(opkiln_tensor, call->outputs, call->output_count), &line, call);
        if (opkiln__is(&line, 0, "fixed") && call->input_count > 0) {
            opkiln_tensor *t = &call->inputs[call->input_count - 1];
            t->fixed.bits = (int)opkiln__int(&line, 1), t->fixed.position = (int)opkiln__int(&line, 2);
            t->fixed.scale = strtod(opkiln__word(&line, 3), NULL);
            t->fixed.offset = (int)opkiln__int(&line, 4), t->fixed.tie = (int)opkiln__int(&line, 5);
        }
    }
    opkiln__drop(&line), opkiln__free_spares();
    for (int i = 0; i < call->buffer_count_; i++)
        if (!call->buffers_[i].is_output) opkiln__read(&call->buffers_[i]), call->buffers_[i].hash = opkiln__hash(&call->buffers_[i]);
    return call;
}

static inline opkiln_status opkiln__conclude(opkiln_status status, const char *message) {
    static const char *const verbs[] = {"ok", "declined", "error", "fatal", "error"};
    fputs(verbs[status], opkiln__out), opkiln__put(message), putc('\n', opkiln__out);
    return status;
}

static inline opkiln_status opkiln__time_on_host(const opkiln_backend *backend, opkiln_call *call, int64_t runs, double *seconds) {
    opkiln_status status = OPKILN_OK;
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    while (runs-- > 0 && status == OPKILN_OK) status = backend->run(call);
    clock_gettime(CLOCK_MONOTONIC, &end);
    *seconds = (double)(end.tv_sec - start.tv_sec) + 1e-9 * (double)(end.tv_nsec - start.tv_nsec);
    return status;
}

static inline opkiln_status opkiln__check(opkiln_call *call, const opkiln__buffer *b) {
    if (!opkiln__intact(b->data + b->size)) return opkiln_fault(call, "out_of_bounds", "%s: a write went past the end", b->label);
    if (!opkiln__intact(b->data - OPKILN_GUARD)) return opkiln_fault(call, "out_of_bounds", "%s: a write landed before the start", b->label);
    if (!b->is_output && opkiln__hash(b) != b->hash) return opkiln_fault(call, "input_changed", "%s: the kernel changed this input", b->label);
    return OPKILN_OK;
}

static inline opkiln_status opkiln__run(const opkiln_backend *backend, opkiln_call *call, int64_t runs, int transfer) {
    const int moved = transfer ? call->buffer_count_ : 0;
    for (int i = 0; i < moved; i++) {
        opkiln__buffer *b = &call->buffers_[i];
        if (!b->is_output) continue;
        opkiln__line content = opkiln__receive();
        if (opkiln__is(&content, 0, "data")) opkiln__read(b);
        else opkiln__fill(b->data, b->size, opkiln__int(&content, 1), opkiln__int(&content, 2));
        opkiln__drop(&content);
    }
    double seconds = 0;
    opkiln_status status = backend->time ? backend->time(call, runs, transfer, &seconds) : opkiln__time_on_host(backend, call, runs, &seconds);
    for (int i = 0; i < moved && status == OPKILN_OK; i++) status = opkiln__check(call, &call->buffers_[i]);
    if (status == OPKILN_FAULT) fputs("fault", opkiln__out), opkiln__put(call->fault_kind_), opkiln__put(call->message_), putc('\n', opkiln__out);
    else if (status != OPKILN_OK) return opkiln__conclude(status, call->message_);
    fprintf(opkiln__out, "ok %lld\n", (long long)(seconds * 1e9));
    for (int i = 0; i < moved; i++)
        if (call->buffers_[i].is_output) fwrite(call->buffers_[i].data, 1, call->buffers_[i].size, opkiln__out);
    if (transfer) fputs("end\n", opkiln__out);
    return OPKILN_OK;
}

/* Answers "load" or "algorithms", the requests that carry a call. */
static inline opkiln_status opkiln__accept(const opkiln_backend *backend, opkiln_call *call, opkiln_call **loaded) {
    const int is_load = opkiln__is(call->lines_, 0, "load");
    opkiln_status status = OPKILN_OK;
    if (!is_load) status = backend->algorithms ? backend->algorithms(call) : opkiln_decline(call, "this backend has no choice of algorithms");
    else if (backend->load) status = backend->load(call);
    opkiln__conclude(status, call->message_);
    if (is_load && status == OPKILN_OK) call->next_ = *loaded, *loaded = call;
    else opkiln__free(call);
    return status;
}

static inline void opkiln__unload(const opkiln_backend *backend, opkiln_call **link) {
    opkiln_call *call = *link;
    *link = call->next_;
    if (backend->unload) backend->unload(call);
    opkiln__free(call);
}

/* Answers any other request. link leads to the list of loaded calls. */
static inline opkiln_status opkiln__answer(const opkiln_backend *backend, const opkiln__line *request, opkiln_call **link) {
    if (opkiln__is(request, 0, "device")) return opkiln__conclude(OPKILN_OK, backend->device ? backend->device : "");
    while (*link && opkiln__int((*link)->lines_, 1) != opkiln__int(request, 1)) link = &(*link)->next_;
    opkiln__require(*link != NULL, "no call is loaded for the request ", request->words[0]);
    if (!opkiln__is(request, 0, "free")) return opkiln__run(backend, *link, opkiln__int(request, 2), opkiln__is(request, 0, "run"));
    opkiln__unload(backend, link);
    return opkiln__conclude(OPKILN_OK, "");
}

static inline int opkiln_serve(const opkiln_backend *backend) {
    static char buffers[2][1 << 16];
    opkiln__require(backend->run || backend->time, "the backend sets neither run nor time", "");
    opkiln__out = fdopen(dup(STDOUT_FILENO), "wb");
    opkiln__require(opkiln__out && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0, "cannot take over standard output", "");
    setvbuf(stdin, buffers[0], _IOFBF, sizeof buffers[0]), setvbuf(opkiln__out, buffers[1], _IOFBF, sizeof buffers[1]);
    fflush(stdout), setvbuf(stdout, NULL, _IONBF, 0); /* or a crash would lose the last prints */
    fputs("\nopkiln-backend 1\n", opkiln__out);

    opkiln_call *loaded = NULL;
    for (opkiln_status status = OPKILN_OK; fflush(opkiln__out) == 0 && status != OPKILN_FATAL;) {
        opkiln__line request = opkiln__receive();
        if (request.count == 0) {
            opkiln__drop(&request);
            while (loaded) opkiln__unload(backend, &loaded);
            opkiln__free_spares();
            return 0;
        }
        if (opkiln__is(&request, 0, "load") || opkiln__is(&request, 0, "algorithms")) {
            status = opkiln__accept(backend, opkiln__receive_call(request), &loaded);
        } else {
            status = opkiln__answer(backend, &request, &loaded);
            opkiln__drop(&request);
        }
    }
    return 1;
}

#endif
