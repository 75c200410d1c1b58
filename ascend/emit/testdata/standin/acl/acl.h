// The runtime's calls that a launcher makes, with the host's memory for the device's.
#pragma once
#include <cstdlib>
#include <cstring>

using aclError = int;
using aclrtStream = void*;
enum { ACL_SUCCESS, ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST };

inline aclError aclInit(const char*) { return ACL_SUCCESS; }
inline aclError aclFinalize() { return ACL_SUCCESS; }
inline aclError aclrtSetDevice(int) { return ACL_SUCCESS; }
inline aclError aclrtResetDevice(int) { return ACL_SUCCESS; }
inline aclError aclrtCreateStream(aclrtStream*) { return ACL_SUCCESS; }
inline aclError aclrtSynchronizeStream(aclrtStream) { return ACL_SUCCESS; }
inline aclError aclrtDestroyStream(aclrtStream) { return ACL_SUCCESS; }
inline aclError aclrtMalloc(void** data, size_t bytes, int) { return (*data = std::malloc(bytes)) == nullptr; }
inline aclError aclrtFree(void* data) { return std::free(data), ACL_SUCCESS; }
inline aclError aclrtMemset(void* data, size_t, int value, size_t bytes) { return std::memset(data, value, bytes), ACL_SUCCESS; }
inline aclError aclrtMemcpy(void* to, size_t, const void* from, size_t bytes, int) { return std::memcpy(to, from, bytes), ACL_SUCCESS; }
