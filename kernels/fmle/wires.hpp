// A short array as a value: every element is a signal of its own, never a word of a RAM.
#pragma once

namespace modmill {
namespace fmle {

template <class T, int Count>
struct Wires {
  T& operator[](int index) {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable=elements complete
    return elements[index];
  }
  const T& operator[](int index) const {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable=elements complete
    return elements[index];
  }

  T elements[Count];
};

}  // namespace fmle
}  // namespace modmill
