// The paper's dual-field adder and 32 x 32 multiplier (its Figures 5 and 6).
#pragma once

#include <ap_int.h>

#include "common/delay.hpp"
#include "common/dsp.hpp"
#include "fips/instruction.hpp"
#include "fips/signals.hpp"

namespace modmill {
namespace fips {

// a + b + carry, or a xor b, on one carry chain. `carry` is 0 in a binary field.
template <int Bits>
ap_uint<Bits + 1> dual_field_add(ap_uint<Bits> a, ap_uint<Bits> b, bool carry, Field field) {
#pragma HLS INLINE
  const bool binary = field == Field::Binary;
  const ap_uint<Bits> left = binary ? ap_uint<Bits>(a ^ b) : a;
  const ap_uint<Bits> right = binary ? ap_uint<Bits>(0) : b;
  return left + right + ap_uint<1>(carry);
}

using DoubleDigit = ap_uint<2 * kWordBits>;

// The product in GF(2)[t], in LUTs.
inline DoubleDigit carry_less_product(Digit a, Digit b) {
#pragma HLS INLINE
  DoubleDigit product = 0;
partial_products:
  for (int bit = 0; bit < kWordBits; ++bit) {
#pragma HLS UNROLL
    const Digit row = a & Digit(ap_int<1>(b >> bit));
    product ^= DoubleDigit(row) << bit;
  }
  return product;
}

// Four DSPs, or the carry-less product beside them. It takes 5 clocks if `Timing` is 1.
template <int Timing>
class WordMultiplier {
 public:
  // `field` must not change while a product is under way.
  DoubleDigit pass(Digit left, Digit right, Field field) {
#pragma HLS INLINE
    const Digit a = left_.pass(left);
    const Digit b = right_.pass(right);
    const Half a0 = a;
    const Half a1 = a >> kHalfBits;
    const Half b0 = b;
    const Half b1 = b >> kHalfBits;
    const Digit low = low_.pass(dsp_multiply(a0, b0));
    const Digit high = high_.pass(dsp_multiply(a1, b1));
    const Digit cross = cross_.pass(dsp_multiply(a0, b1));
    const Digit other_cross = other_cross_.pass(dsp_multiply(a1, b0));

    DoubleDigit ends = DoubleDigit(high) << kWordBits | low;
    Middle middle = cross + other_cross;
    if (field == Field::Binary) {
      ends = polynomial_.pass(carry_less_product(a, b));
      middle = 0;
    }
    return product_.pass(ends_.pass(ends) + (DoubleDigit(middle_.pass(middle)) << kHalfBits));
  }

 private:
  static constexpr int kHalfBits = kWordBits / 2;
  using Half = ap_uint<kHalfBits>;
  using Middle = ap_uint<kWordBits + 1>;

  Delay<Digit, Timing> left_, right_;                          // the DSPs' input registers
  Delay<Digit, 2 * Timing> low_, high_, cross_, other_cross_;  // their M and P registers
  Delay<DoubleDigit, 2 * Timing> polynomial_;
  Delay<DoubleDigit, Timing> ends_;
  Delay<Middle, Timing> middle_;
  Delay<DoubleDigit, Timing> product_;
};

}  // namespace fips
}  // namespace modmill
