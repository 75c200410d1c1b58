// A cuFFT whose transform writes out, as text, what was planned.
#include <cufftXt.h>

#include <cstdio>
#include <string>

static std::string planned;
static bool allocates, has_stream, has_area;
static cufftResult require(cufftHandle plan) { return plan == 5 ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN; }
static std::string name(cudaDataType t) { return t == CUDA_R_32F ? " r32" : t == CUDA_C_32F ? " c32" : t == CUDA_R_64F ? " r64" : " c64"; }

cufftResult cufftCreate(cufftHandle* plan) { return allocates = true, has_stream = has_area = false, require(*plan = 5); }
cufftResult cufftDestroy(cufftHandle plan) { return require(plan); }
cufftResult cufftSetStream(cufftHandle plan, cudaStream_t s) { return has_stream = s, require(plan); }
cufftResult cufftSetAutoAllocation(cufftHandle plan, int on) { return allocates = on, require(plan); }
cufftResult cufftSetWorkArea(cufftHandle plan, void* area) { return has_area = area, require(plan); }

cufftResult cufftXtMakePlanMany(cufftHandle plan, int rank, long long* n, long long* inembed, long long, long long, cudaDataType in,
    long long* onembed, long long, long long, cudaDataType out, long long batch, size_t* work, cudaDataType execution) {
  if (allocates || inembed || onembed) return CUFFT_INVALID_VALUE;
  if (batch > 1000) return CUFFT_ALLOC_FAILED;
  planned = std::to_string(batch);
  for (int i = 0; i < rank; i++) planned += "x" + std::to_string(n[i]);
  planned += name(in) + name(out) + name(execution);
  return *work = 64, require(plan);
}

cufftResult cufftXtExec(cufftHandle plan, void* in, void* out, int direction) {
  if (!has_stream || !has_area || in) return CUFFT_EXEC_FAILED;
  return sprintf((char*)out, "%s %s", planned.c_str(), direction == CUFFT_FORWARD ? "forward" : "inverse"), require(plan);
}
