// The approximate quotient of Appendix B: q1 = floor(x1 / (y1 + 1)), for X < 2^(2k) Y.
//
// x1 and y1 are X and Y cut at the same word, so that y1 is three words with a top word that is not zero.
// Then y1 >= 2^(2k), and X/Y - x1/(y1 + 1) <= (X/Y + 1)/(y1 + 1) < 1: q1 is floor(X/Y) or one less (eq. B7).
// The paper cuts at a fixed bit, which needs Y's top bit set, and divides x1 - 1, which fails for x1 = 0.
#pragma once

#include <ap_int.h>

namespace modmill {
namespace hscm {

template <int Bits>
class Divider {
 public:
  using Digit = ap_uint<Bits>;

  void clear() { divisor_ = 0; }

  // Takes the words of X and Y from the top down, then two zeros in case Y is shorter than three words.
  void truncate(Digit x, Digit y) {
#pragma HLS INLINE
    if (Digit(divisor_ >> (2 * Bits)) != 0) return;
    remainder_ = (remainder_ << Bits) | Digit(low_ >> Bits);
    low_ = (low_ << Bits) | x;
    divisor_ = (divisor_ << Bits) | y;
  }

  // One of the 2k iterations of Algorithm B1. The bits of the quotient take the place of the dividend's.
  void divide() {
#pragma HLS INLINE
    const Trial doubled = (Trial(remainder_) << 1) | ap_uint<1>(low_ >> (2 * Bits - 1));  // C
    const Trial reduced = doubled + Trial(~Trial(divisor_));                              // C - (y1 + 1)
    const bool fits = !reduced[3 * Bits + 1];
    remainder_ = fits ? Triple(reduced) : Triple(doubled);
    low_ = (low_ << 1) | ap_uint<1>(fits);
  }

  // The quotient's next word, low word first; zero after the second.
  Digit take_word() {
#pragma HLS INLINE
    const Digit word = low_;
    low_ >>= Bits;
    return word;
  }

 private:
  using Triple = ap_uint<3 * Bits>;
  using Trial = ap_uint<3 * Bits + 2>;

  Triple divisor_ = 0;         // y1
  Triple remainder_ = 0;       // T, at first the top three words of x1
  ap_uint<2 * Bits> low_ = 0;  // its other two
};

}  // namespace hscm
}  // namespace modmill
