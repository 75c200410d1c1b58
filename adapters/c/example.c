/* A backend in C. Try: cc example.c -o example -lm && opkiln hunt log --backend exec:./example */
#include "opkiln.h"

#include <math.h>

static opkiln_status run(opkiln_call *call) {
    if (strcmp(call->op, "log") != 0) return opkiln_decline(call, "this backend has no %s", call->op);
    const opkiln_tensor *x = &call->inputs[0], *y = &call->outputs[0];
    if (strcmp(x->dtype, "float32") != 0) return opkiln_decline(call, "only float32");
    const char *base = opkiln_text(call, "log_base");
    float (*f)(float) = strcmp(base, "MLUOP_LOG_2") == 0 ? log2f : strcmp(base, "MLUOP_LOG_10") == 0 ? log10f : logf;
    for (int64_t i = 0; i < y->count; i++)
        ((float *)y->data)[opkiln_offset(y, i)] = f(((const float *)x->data)[opkiln_offset(x, i)]);
    return OPKILN_OK;
}

int main(void) {
    static opkiln_backend backend;
    backend.run = run;
    return opkiln_serve(&backend);
}
