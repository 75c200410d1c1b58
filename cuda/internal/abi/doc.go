// Package abi holds the tests that check the bindings against NVIDIA's headers and libraries, with no GPU.
//
// They need a C++ compiler as c++, and the headers of CUDA 13 and cuDNN 9 in the folders that OPKILN_CUDA_INCLUDE
// lists. The cuDNN tests also need that library, 9.11 or later.
package abi
