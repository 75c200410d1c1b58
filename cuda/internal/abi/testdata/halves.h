// cuBLAS includes the half types, which we do not bind and whose headers need the CCCL package too.
#define __CUDA_FP16_H__
#define __CUDA_BF16_H__
struct __half;
struct __nv_bfloat16;
