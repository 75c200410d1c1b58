// A driver whose device is the host. The real header fixes its parameters, so it sees what the real one would.
#include <cuda.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

static thread_local CUcontext current;
static CUresult fault;
static int clock_ms;
static const auto context = (CUcontext)0x10;
static const auto stream = (CUstream)0x20;
static const auto pool = (CUmemoryPool)0x30;

static CUresult require(bool valid) {
  if (current != context) return CUDA_ERROR_INVALID_CONTEXT;
  return fault ? fault : valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
template <class T, class U> static CUresult give(T* place, U value) { return *place = (T)value, CUDA_SUCCESS; }
static CUresult copy(void* to, const void* from, size_t n, CUstream s) { return memcpy(to, from, n), require(s == stream); }

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }
CUresult cuGetErrorName(CUresult, const char** text) { return give(text, "NAME"); }
CUresult cuGetErrorString(CUresult, const char** text) { return give(text, "explanation"); }
CUresult cuDriverGetVersion(int* version) { return give(version, 13000); }
CUresult cuDeviceGetCount(int* count) { return give(count, 1); }
CUresult cuDeviceGet(CUdevice* device, int) { return give(device, 7); }
CUresult cuDeviceGetName(char* name, int n, CUdevice d) { return strncpy(name, "Host", n), require(d == 7); }
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute a, CUdevice d) { return *value = a, require(d == 7); }
CUresult cuDevicePrimaryCtxRetain(CUcontext* c, CUdevice) { return give(c, context); }
CUresult cuDevicePrimaryCtxRelease(CUdevice d) { return fault = CUDA_SUCCESS, require(d == 7); }
CUresult cuCtxSetCurrent(CUcontext c) { return give(&current, c); }

CUresult cuStreamCreate(CUstream* s, unsigned) { return *s = stream, require(true); }
CUresult cuStreamDestroy(CUstream s) { return require(s == stream); }
CUresult cuStreamSynchronize(CUstream s) { return require(s == stream); }

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* p, CUdevice) { return give(p, pool); }
CUresult cuMemPoolSetAttribute(CUmemoryPool p, CUmemPool_attribute, void* v) { return require(p == pool && *(uint64_t*)v == UINT64_MAX); }
CUresult cuMemPoolTrimTo(CUmemoryPool p, size_t) { return require(p == pool); }
CUresult cuMemAllocFromPoolAsync(CUdeviceptr* p, size_t n, CUmemoryPool from, CUstream s) {
  if (n > 1 << 30) return CUDA_ERROR_OUT_OF_MEMORY;
  return *p = (CUdeviceptr)malloc(n), require(from == pool && s == stream);
}
CUresult cuMemFreeAsync(CUdeviceptr p, CUstream s) { return free((void*)p), require(s == stream); }
CUresult cuMemHostAlloc(void** p, size_t n, unsigned flags) { return *p = malloc(n), require(flags == CU_MEMHOSTALLOC_DEVICEMAP); }
CUresult cuMemHostGetDevicePointer(CUdeviceptr* p, void* host, unsigned) { return give(p, host); }
CUresult cuMemFreeHost(void* p) { return free(p), require(true); }
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t n, CUstream s) { return copy((void*)to, from, n, s); }
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t n, CUstream s) { return copy(to, (void*)from, n, s); }
CUresult cuMemsetD8Async(CUdeviceptr p, unsigned char v, size_t n, CUstream s) { return memset((void*)p, v, n), require(s == stream); }

// A module's image is the name of its one kernel.
CUresult cuModuleLoadData(CUmodule* m, const void* image) { return give(m, strdup((const char*)image)); }
CUresult cuModuleUnload(CUmodule m) { return free(m), require(true); }
CUresult cuModuleGetFunction(CUfunction* f, CUmodule m, const char* name) {
  return strcmp((char*)m, name) ? CUDA_ERROR_NOT_FOUND : give(f, m);
}

// The kernel writes out how it was launched, and faults on a null address.
CUresult cuLaunchKernel(CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared, CUstream s, void** params, void** extra) {
  struct Args { unsigned char* out; unsigned char tag; } args = *(Args*)params[0];
  CUresult status = require(f && s == stream && !extra);
  if (!args.out) fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  else for (unsigned v : {gx, gy, gz, bx, by, bz, shared, (unsigned)args.tag}) *args.out++ = v;
  return clock_ms += 2, status;
}

CUresult cuEventCreate(CUevent* e, unsigned) { return give(e, new int); }
CUresult cuEventDestroy(CUevent e) { return delete (int*)e, require(true); }
CUresult cuEventRecord(CUevent e, CUstream s) { return *(int*)e = clock_ms, require(s == stream); }
CUresult cuEventSynchronize(CUevent) { return require(true); }
CUresult cuEventElapsedTime(float* ms, CUevent start, CUevent end) { return give(ms, *(int*)end - *(int*)start); }
