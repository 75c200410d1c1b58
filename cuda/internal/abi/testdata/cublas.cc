// cuBLAS's products as its manual defines them, by columns, for float and double in host memory.
#include <cublas_v2.h>

#include <algorithm>

static bool has_workspace;
static cublasStatus_t require(bool valid) { return valid ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE; }

const char* cublasGetStatusName(cublasStatus_t) { return "NAME"; }
const char* cublasGetStatusString(cublasStatus_t) { return "explanation"; }
cublasStatus_t cublasCreate(cublasHandle_t* h) { return require((*h = (cublasHandle_t)0x40)); }
cublasStatus_t cublasDestroy(cublasHandle_t h) { return require(h); }
cublasStatus_t cublasSetStream(cublasHandle_t h, cudaStream_t s) { return has_workspace = false, require(h && s); }
cublasStatus_t cublasSetWorkspace(cublasHandle_t h, void* p, size_t n) { return has_workspace = p && n, require(h); }
cublasStatus_t cublasSetMathMode(cublasHandle_t h, cublasMath_t) { return require(h); }

cublasStatus_t cublasGemmStridedBatchedEx(cublasHandle_t h, cublasOperation_t ta, cublasOperation_t tb, int m, int n, int k,
    const void* alpha, const void* A, cudaDataType at, int lda, long long sa, const void* B, cudaDataType bt, int ldb, long long sb,
    const void* beta, void* C, cudaDataType ct, int ldc, long long sc, int batch, cublasComputeType_t compute, cublasGemmAlgo_t algo) {
  if (!h || !has_workspace || algo != CUBLAS_GEMM_DEFAULT || lda < std::max(1, ta ? k : m) || ldb < std::max(1, tb ? n : k) || ldc < m)
    return require(false);
  auto multiply = [&](auto zero) {
    using T = decltype(zero);
    for (int g = 0; g < batch; g++)
      for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++) {
          T sum = 0, &c = ((T*)C)[g * sc + j * ldc + i];
          for (int l = 0; l < k; l++)
            sum += ((T*)A)[g * sa + (ta ? i * lda + l : l * lda + i)] * ((T*)B)[g * sb + (tb ? l * ldb + j : j * ldb + l)];
          c = *(T*)alpha * sum + *(T*)beta * c;
        }
    return CUBLAS_STATUS_SUCCESS;
  };
  if (at == bt && at == ct && at == CUDA_R_32F && compute == CUBLAS_COMPUTE_32F) return multiply(0.f);
  if (at == bt && at == ct && at == CUDA_R_64F && compute == CUBLAS_COMPUTE_64F) return multiply(0.);
  return CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasGemmEx(cublasHandle_t h, cublasOperation_t ta, cublasOperation_t tb, int m, int n, int k,
    const void* alpha, const void* A, cudaDataType at, int lda, const void* B, cudaDataType bt, int ldb,
    const void* beta, void* C, cudaDataType ct, int ldc, cublasComputeType_t compute, cublasGemmAlgo_t algo) {
  return cublasGemmStridedBatchedEx(h, ta, tb, m, n, k, alpha, A, at, lda, 0, B, bt, ldb, 0, beta, C, ct, ldc, 0, 1, compute, algo);
}
