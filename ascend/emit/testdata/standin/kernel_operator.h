// Just enough of Ascend C for kernels of scalars to run on the host.
#pragma once
#include <cstdint>

#define __global__
#define __vector__
#define __gm__

namespace AscendC {
inline void InitSocState() {}

template <typename T>
struct GlobalTensor {
    void SetGlobalBuffer(T* address) { data = address; }
    T GetValue(uint64_t index) const { return data[index]; }
    void SetValue(uint64_t index, T value) { data[index] = value; }
    T* data;
};

namespace Std {
// Like the vendor's, these take only operands of one type.
template <typename T>
T min(const T& x, const T& y) { return x < y ? x : y; }
template <typename T>
T max(const T& x, const T& y) { return x > y ? x : y; }
} // namespace Std
} // namespace AscendC
