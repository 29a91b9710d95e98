// A PE's product of its digit and the passing limbs of B, in a DSP or in LUTs.
//
// A card runs out of DSPs while half its LUTs are free, so moving a few products of each core into LUTs
// fits more cores. Nothing feeds back into this product: a deeper one simply taps the lanes earlier.
#pragma once

#include <ap_int.h>

#include "batch/signals.hpp"
#include "common/delay.hpp"
#include "common/dsp.hpp"

namespace modmill {
namespace batch {

// Both take a digit when `first`, and B's limbs from one timing clock later. kClocks timing clocks after a
// limb, they return its product.
template <class Build>
class DspProduct {
  using S = Signals<Build>;

 public:
  static constexpr int kClocks = 1;

  typename S::Product step(bool first, typename S::Digit digit, typename S::Limb b) {
#pragma HLS INLINE
    return product_.pass(dsp_multiply(b, digit_.pass(first, digit)));
  }

 private:
  Hold<typename S::Digit, S::kDspTiming> digit_;
  Delay<typename S::Product, S::kDspTiming> product_;
};

// Radix-4 Booth rows. One 6-input LUT both selects and adds a bit of a row.
template <class Build>
class LutProduct {
  using S = Signals<Build>;
  static constexpr int kRows = (S::kDigitBits + 1) / 2;
  using Row = ap_int<S::kLimbBits + 2>;
  using Recoded = ap_int<2 * kRows + 1>;  // the digit above a zero bit
  using Retired = ap_uint<2 * kRows>;

 public:
  static constexpr int kClocks = kRows;

  // Only for speed: see Delay::reset.
  void reset() {
  reset_rows:
    for (int row = 0; row < kRows; ++row) {
#pragma HLS UNROLL
      rows_[row].reset({0, 0, 0, 0});
    }
  }

  typename S::Product step(bool first, typename S::Digit digit, typename S::Limb b) {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable=rows_ complete
    Partial partial = {b, Recoded(digit_.pass(first, digit)) << 1, 0, 0};
  add_rows:
    for (int row = 0; row < kRows; ++row) {
#pragma HLS UNROLL
      partial = rows_[row].pass(add_row(partial, row));
    }
    return typename S::Product(partial.high) << 2 * kRows | partial.low;
  }

 private:
  struct Partial {
    typename S::Limb b;
    Recoded digit;
    Row high;
    Retired low;
  };

  static Partial add_row(const Partial& partial, int row) {
#pragma HLS INLINE
    const ap_uint<3> bits = partial.digit >> 2 * row;  // worth -2, 1 and 1
    const ap_uint<1> negative = bits >> 2;
    Row multiple = partial.b;
    if (bits == 3 || bits == 4) multiple <<= 1;
    if (bits == 0 || bits == 7) multiple = 0;
    const Row sum = partial.high + (negative != 0 ? Row(~multiple) : multiple) + negative;
    return {partial.b, partial.digit, sum >> 2, partial.low | Retired(ap_uint<2>(sum)) << 2 * row};
  }

  Hold<typename S::Digit, S::kDspTiming> digit_;
  Delay<Partial, S::kDspTiming> rows_[kRows];
};

}  // namespace batch
}  // namespace modmill
