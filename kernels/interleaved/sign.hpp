// The paper's DS(S, C) (its section V): the sign of V = S + C from the top `Window` bits of each.
//
// With t bits below the window, the true top bits of V are Temp or Temp + 1. That tells the sign as long as
// Temp + 1 cannot wrap from the largest value to the smallest: V >= 2^t - 2^(W-1) in W-bit registers.
#pragma once

#include <ap_int.h>

namespace modmill {
namespace interleaved {

struct Sign {
  bool positive;  // V >= 0. If this is false, V < 2^t
  bool unsure;    // Temp is all ones, so -2^t <= V < 2^t. If both are false, V < 0
};

template <int Window>
Sign detect_sign(ap_uint<Window> sum, ap_uint<Window> carry) {
#pragma HLS INLINE
  const ap_uint<Window> temp = sum + carry;
  // Two numbers add up to all ones only if they differ in every bit, which spares this test the adder's
  // delay.
  return {!temp[Window - 1], ap_uint<Window>(sum ^ carry).and_reduce()};
}

}  // namespace interleaved
}  // namespace modmill
