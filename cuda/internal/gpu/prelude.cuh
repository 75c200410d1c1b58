// What translated kernels are built on: Go's own types, and the packages gpu, fmath, math and
// math/bits. It includes no header, so NVRTC needs none.

#define FUNC __device__ __forceinline__

// A bit for each dtype that the kernel's arrays have. Leaving the others out speeds the compiler up.
#ifndef DTYPES
#define DTYPES ~0u
#endif

typedef signed char int8;
typedef short int16;
typedef int int32;
typedef long long int64;
typedef unsigned char uint8;
typedef unsigned short uint16;
typedef unsigned int uint32;
typedef unsigned long long uint64;
typedef float float32;
typedef double float64;

template <class T, int64 N> struct go_Array {
  T at[N];
  FUNC T& operator[](int64 i) { return at[i]; }
};

template <class T> struct go_Slice {
  T* at;
  int64 len, cap;
  FUNC T& operator[](int64 i) const { return at[i]; }
  FUNC go_Slice from(int64 i) const { return {at + i, len - i, cap - i}; }
  FUNC go_Slice upto(int64 n) const { return {at, n, cap}; }
};

template <class A, class B, class C = bool, class D = bool> struct go_Results { A r0; B r1; C r2; D r3; };

template <class To, class From> FUNC To bits_as(From v) {
  To to;
  memcpy(&to, &v, sizeof to);
  return to;
}

// Go's min and max pass a NaN on, and order the zeros.
template <class T> FUNC T go_min(T a, T b) { return b < a ? b : a; }
template <class T> FUNC T go_max(T a, T b) { return b > a ? b : a; }
template <class T> FUNC T float_min(T a, T b) { return a < b ? a : b < a ? b : a != b ? a + b : signbit(a) ? a : b; }
FUNC float64 go_min(float64 a, float64 b) { return float_min(a, b); }
FUNC float64 go_max(float64 a, float64 b) { return -float_min(-a, -b); }
#if __CUDA_ARCH__ >= 800
FUNC float32 go_min(float32 a, float32 b) { asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
FUNC float32 go_max(float32 a, float32 b) { asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b)); return a; }
#else
FUNC float32 go_min(float32 a, float32 b) { return float_min(a, b); }
FUNC float32 go_max(float32 a, float32 b) { return -float_min(-a, -b); }
#endif

// Packages math, math/bits and fmath

FUNC float64 math_Abs(float64 x) { return fabs(x); }
FUNC float64 math_Ceil(float64 x) { return ceil(x); }
FUNC float64 math_Exp(float64 x) { return exp(x); }
FUNC float64 math_FMA(float64 x, float64 y, float64 z) { return fma(x, y, z); }
FUNC uint32 math_Float32bits(float32 x) { return bits_as<uint32>(x); }
FUNC float32 math_Float32frombits(uint32 bits) { return bits_as<float32>(bits); }
FUNC float64 math_Float64frombits(uint64 bits) { return bits_as<float64>(bits); }
FUNC float64 math_Floor(float64 x) { return floor(x); }
FUNC go_Results<float64, int64> math_Frexp(float64 x) { int e; x = frexp(x, &e); return {x, e}; }
FUNC float64 math_Hypot(float64 x, float64 y) { return hypot(x, y); }
FUNC float64 math_Inf(int64 sign) { return bits_as<float64>(sign < 0 ? 0xfffull << 52 : 0x7ffull << 52); }
FUNC bool math_IsInf(float64 x, int64 sign) { return (sign >= 0 && x == math_Inf(1)) || (sign <= 0 && x == math_Inf(-1)); }
FUNC bool math_IsNaN(float64 x) { return x != x; }
FUNC float64 math_Pow(float64 x, float64 y) { return pow(x, y); }
FUNC float64 math_RoundToEven(float64 x) { return rint(x); }
FUNC go_Results<float64, float64> math_Sincos(float64 x) { float64 s, c; sincos(x, &s, &c); return {s, c}; }
FUNC float64 math_Sqrt(float64 x) { return sqrt(x); }
FUNC float64 math_Trunc(float64 x) { return trunc(x); }

FUNC int64 bits_OnesCount32(uint32 x) { return __popc(x); }
FUNC int64 bits_TrailingZeros32(uint32 x) { return x ? __ffs(x) - 1 : 32; }

template <class T> FUNC T fmath_Abs(T x) { return fabs(x); }
template <class T> FUNC T fmath_Copysign(T x, T y) { return copysign(x, y); }
template <class T> FUNC T fmath_Erfc(T x) { return erfc(x); }
template <class T> FUNC T fmath_Exp(T x) { return exp(x); }
template <class T> FUNC T fmath_Expm1(T x) { return expm1(x); }
template <class T> FUNC T fmath_FMA(T x, T y, T z) { return fma(x, y, z); }
template <class T> FUNC T fmath_Greatest() { return T(sizeof(T) == 4 ? 0x1.fffffep127 : 0x1.fffffffffffffp1023); }
template <class T> FUNC T fmath_Lgamma(T x) { return lgamma(x); }
template <class T> FUNC T fmath_Log(T x) { return log(x); }
template <class T> FUNC T fmath_Log10(T x) { return log10(x); }
template <class T> FUNC T fmath_Log1p(T x) { return log1p(x); }
template <class T> FUNC T fmath_Log2(T x) { return log2(x); }
template <class T> FUNC T fmath_Sqrt(T x) { return sqrt(x); }
template <class T> FUNC T fmath_Tanh(T x) { return tanh(x); }

// Package gpu: maths and threads

FUNC float32 gpu_Exp2(float32 x) { return exp2f(x); }
#ifdef __CUDA_ARCH__
FUNC float32 gpu_Reciprocal(float32 x) { asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x)); return x; }
#else
FUNC float32 gpu_Reciprocal(float32 x) { return 1 / x; }
#endif

struct gpu_Thread { int64 Index, Size, Block; };

FUNC int64 gpu_Thread_Global(gpu_Thread* t) { return t->Block * t->Size + t->Index; }
FUNC int64 gpu_Thread_Lane(gpu_Thread* t) { return t->Index & 31; }
FUNC void gpu_Thread_Sync(gpu_Thread*) { __syncthreads(); }
FUNC uint32 gpu_Thread_Ballot(gpu_Thread*, bool vote) { return __ballot_sync(~0u, vote); }
template <class T> FUNC T gpu_Shuffle(gpu_Thread*, T value, int64 lane) { return __shfl_sync(~0u, value, int(lane)); }
template <class T> FUNC T* gpu_Shared(gpu_Thread*) { __shared__ T variable; return &variable; }

// Package gpu: the conversions of tensor.Convert

struct Bool { int8 bits; };
struct Float16 { uint16 bits; };
struct BFloat16 { uint16 bits; };

#ifdef __CUDA_ARCH__
FUNC float32 from_half(uint16 h) { float32 x; asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(h)); return x; }
FUNC uint16 to_half(float32 x) { uint16 h; asm("cvt.rn.f16.f32 %0, %1;" : "=h"(h) : "f"(x)); return h; }
#endif

FUNC uint16 to_bfloat(float32 x) {
#if __CUDA_ARCH__ >= 800
  uint16 h;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(h) : "f"(x));
  return h;
#else
  uint32 bits = bits_as<uint32>(x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
#endif
}

// Rounding to odd first makes the second rounding, to a half type, as good as a single one.
FUNC float32 odd_float(float32 x) { return x; }
FUNC float32 odd_float(float64 x) {
  float32 nearest = float32(x);
  if (nearest == x || x != x) return nearest;
  return bits_as<float32>((bits_as<uint32>(nearest) - (fabs(float64(nearest)) > fabs(x))) | 1);
}
FUNC float32 odd_float(int32 x) { return odd_float(float64(x)); }
FUNC float32 odd_float(int64 x) { return odd_float(float64(x)); }

template <class To, class From> FUNC void assign(To& to, From v) {
  if constexpr (From(0.5) != 0 && To(0.5) == 0) {  // floats saturate, and NaN becomes 0
    constexpr int width = 8 * sizeof(To) - (To(-1) < 0);
    constexpr To greatest = To(~0ull >> (64 - width)), least = To(~greatest);
    to = v >= From(2) * From(1ull << (width - 1)) ? greatest : v > From(least) ? To(v) : v != v ? To(0) : least;
  } else {
    to = To(v);
  }
}
template <class To> FUNC void assign(To& to, Bool v) { to = v.bits; }
template <class To> FUNC void assign(To& to, Float16 v) { assign(to, from_half(v.bits)); }
template <class To> FUNC void assign(To& to, BFloat16 v) { assign(to, bits_as<float32>(uint32(v.bits) << 16)); }
template <class From> FUNC void assign(Bool& to, From v) { to.bits = v != 0; }
template <class From> FUNC void assign(Float16& to, From v) { to.bits = to_half(odd_float(v)); }
template <class From> FUNC void assign(BFloat16& to, From v) { to.bits = to_bfloat(odd_float(v)); }

// Package gpu: arrays

struct gpu_Array { go_Slice<uint8> Bytes; uint8 Type; };

template <class S, int N> struct alignas(N * sizeof(S)) Packet { S at[N]; };

template <class S, int N, class T> FUNC void move(S* memory, go_Array<T, 8>& values, bool store) {
  if constexpr (N * sizeof(S) <= 16) {
    Packet<S, N> packet;
    if (!store) packet = *(Packet<S, N>*)memory;
#pragma unroll
    for (int i = 0; i < N; i++) store ? assign(packet.at[i], values[i]) : assign(values[i], packet.at[i]);
    if (store) *(Packet<S, N>*)memory = packet;
  }
}

template <int N, class T> FUNC void move(gpu_Array a, int64 i, go_Array<T, 8>& values, bool store) {
#define AS(dtype, S) \
  if constexpr (DTYPES >> tensor_##dtype & 1) \
    if (a.Type == tensor_##dtype) move<S, N>((S*)a.Bytes.at + i, values, store);
  AS(Bool, Bool) AS(Int8, int8) AS(Int16, int16) AS(Int32, int32) AS(Int64, int64)
  AS(Uint8, uint8) AS(Uint16, uint16) AS(Uint32, uint32) AS(Uint64, uint64)
  AS(Float16, Float16) AS(BFloat16, BFloat16) AS(Float32, float32) AS(Float64, float64)
#undef AS
}

template <class T> FUNC void move(gpu_Array a, int64 i, int64 lanes, go_Array<T, 8>& values, bool store) {
  if (lanes == 8) move<8>(a, i, values, store);
  if (lanes == 4) move<4>(a, i, values, store);
  if (lanes == 2) move<2>(a, i, values, store);
  if (lanes == 1) move<1>(a, i, values, store);
}

template <class T> FUNC T gpu_Load(gpu_Array a, int64 i) { go_Array<T, 8> v{}; move<1>(a, i, v, false); return v[0]; }
template <class T> FUNC void gpu_Store(gpu_Array a, int64 i, T value) { go_Array<T, 8> v{{value}}; move<1>(a, i, v, true); }
template <class T> FUNC go_Array<T, 8> gpu_LoadLanes(gpu_Array a, int64 i, int64 lanes) { go_Array<T, 8> v{}; move(a, i, lanes, v, false); return v; }
template <class T> FUNC void gpu_StoreLanes(gpu_Array a, int64 i, int64 lanes, go_Array<T, 8> v) { move(a, i, lanes, v, true); }

template <class T> FUNC void gpu_AddLanes(go_Slice<T> sums, int64 i, int64 lanes, go_Array<T, 8> v) {
#pragma unroll
  for (int l = 0; l < 8; l++) {
#if __CUDA_ARCH__ >= 900
    if constexpr (sizeof(T) == 4) {
      if (lanes >= 4) {
        if (l % 4 == 0 && l < lanes)
          asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(&sums[i + l])),
                       "f"(v[l]), "f"(v[(l + 1) % 8]), "f"(v[(l + 2) % 8]), "f"(v[(l + 3) % 8]));
        continue;
      }
    }
#endif
    if (l < lanes) atomicAdd(&sums[i + l], v[l]);
  }
}
