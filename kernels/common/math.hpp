// Integer helpers for deriving widths and schedules.
#pragma once

namespace modmill {

template <class T>
constexpr T ceil_div(T numerator, T denominator) {
  return (numerator + denominator - 1) / denominator;
}

template <class T>
constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
constexpr T smaller(T a, T b) {
  return a < b ? a : b;
}

// Width of a register that holds 0 to `largest`.
constexpr int bits_for(int largest) {
  int bits = 1;
  for (int bit = 1; bit < 31; ++bit) {
    if ((largest >> bit) != 0) bits = bit + 1;
  }
  return bits;
}

}  // namespace modmill
