// Reduces a C function's type to the types of a dynlib signature.
#include <string_view>
#include <type_traits>
#include <utility>

#define QUOTE(name) #name
#define SYMBOL(name) QUOTE(name)

constexpr int nothing = 0, i8 = 1, i16 = 2, i32 = 4, i64 = 8, f32 = 20, ptr = 32, other = 33, to = 64;

template <class T> constexpr int value_code() {
  if constexpr (std::is_void_v<T>) return nothing;
  else if constexpr (std::is_pointer_v<T>) return ptr;
  else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) return sizeof(T);
  else if constexpr (std::is_same_v<std::remove_cv_t<T>, float>) return f32;
  else return other;
}

template <class T> constexpr int code() {
  using Target = std::remove_pointer_t<T>;
  if constexpr (std::is_pointer_v<T> && std::is_scalar_v<Target>) return to + value_code<Target>();
  else return value_code<T>();
}

template <int... Codes, class Result, class... Params> constexpr bool has_signature(Result (*)(Params...)) {
  return std::is_same_v<std::integer_sequence<int, Codes...>, std::integer_sequence<int, code<Result>(), code<Params>()...>>;
}

// The headers that follow are read as C. In C++ cuBLAS overloads its products, which hides the exported one.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#undef __cplusplus
