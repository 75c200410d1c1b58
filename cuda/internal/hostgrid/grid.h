// Stands in for CUDA's built-ins, so that a C++ compiler can build translated kernels for the CPU.
// Each thread of a block is a fibre, which yields while it waits at a barrier.

#include <math.h>
#include <string.h>
#include <ucontext.h>

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ static
#define __popc __builtin_popcount
#define __ffs __builtin_ffs

namespace grid {

constexpr int most_threads = 1024, stack_size = 64 << 10;

struct Fibre {
  ucontext_t context;
  char stack[stack_size];
  unsigned thread;
  bool busy;
};

struct Barrier { int arrived, round; };

static struct { unsigned x; } threadIdx, blockIdx;
static ucontext_t scheduler;
static Fibre fibres[most_threads], *current;
static int size, started;
static void (*kernel)(const void*);
static const void* arguments;
static Barrier block, warps[most_threads / 32];
static unsigned long long words[most_threads / 32][2][32];

static void wait(Barrier& b, int parties) {
  int round = b.round;
  if (++b.arrived == parties) b = {0, round + 1};
  while (b.round == round) swapcontext(&current->context, &scheduler);
}

static unsigned long long* exchange(unsigned long long word) {
  Barrier& b = warps[threadIdx.x / 32];
  unsigned long long* all = words[threadIdx.x / 32][b.round % 2];
  all[threadIdx.x % 32] = word;
  wait(b, 32);
  return all;
}

static void work() {
  while (started < size) {
    threadIdx.x = current->thread = started++;
    kernel(arguments);
  }
  current->busy = false;
}

static bool resume(Fibre& f) {
  current = &f, threadIdx.x = f.thread;
  swapcontext(&scheduler, &f.context);
  return f.busy;
}

static void run_block() {
  int used = 0;
  for (started = 0; started < size; used++) {
    Fibre& f = fibres[used];
    getcontext(&f.context);
    f.context.uc_stack = {f.stack, 0, stack_size}, f.context.uc_link = &scheduler, f.busy = true;
    makecontext(&f.context, work, 0);
    resume(f);
  }
  for (bool waiting = true; waiting;) {
    waiting = false;
    for (int i = 0; i < used; i++) waiting |= fibres[i].busy && resume(fibres[i]);
  }
}

template <class Arguments> void launch(void (*entry)(Arguments), const void* values, long blocks, long threads) {
  static void (*chosen)(Arguments);
  chosen = entry, arguments = values, size = threads;
  kernel = [](const void* a) { chosen(*(const Arguments*)a); };
  for (blockIdx.x = 0; blockIdx.x < blocks; blockIdx.x++) run_block();
}

}  // namespace grid

using grid::blockIdx;
using grid::threadIdx;

inline void __syncthreads() { grid::wait(grid::block, grid::size); }

inline unsigned __ballot_sync(unsigned, bool vote) {
  unsigned votes = 0;
  unsigned long long* all = grid::exchange(vote);
  for (int lane = 0; lane < 32; lane++) votes |= all[lane] << lane;
  return votes;
}

template <class T> T __shfl_sync(unsigned, T value, int lane) {
  unsigned long long word = 0;
  memcpy(&word, &value, sizeof value);
  memcpy(&value, &grid::exchange(word)[lane], sizeof value);
  return value;
}

template <class T> void atomicAdd(T* sum, T value) { *sum += value; }

inline float from_half(unsigned short bits) { _Float16 h; memcpy(&h, &bits, 2); return h; }
inline unsigned short to_half(float x) { _Float16 h = x; unsigned short bits; memcpy(&bits, &h, 2); return bits; }
