// One side's exponent, and what it makes of the next product.
#pragma once

#include <ap_int.h>

#include "common/delay.hpp"
#include "common/sequencer.hpp"
#include "hscm/signals.hpp"

namespace modmill {
namespace hscm {

// A shift register and not a RAM: when zeros are skipped, the exponent decides when more of it is read, which
// would put the RAM's latency on a loop.
template <class Build>
class Exponent {
  using S = Signals<Build>;
  using Digit = typename S::Digit;

 public:
  using Window = ap_uint<S::kWindowBits>;

  Window next_window() const { return word_; }

  // It takes S::kExponentWords loads to fill.
  void step(bool load, Digit loaded, bool advance) {
#pragma HLS INLINE
    if (load || (advance && used_ == kWindowsPerWord - 1)) {
      word_ = later_words_.pass(loaded);
      used_ = 0;
    } else if (advance) {
      word_ >>= S::kWindowBits;
      ++used_;
    }
  }

 private:
  static constexpr int kWindowsPerWord = windows_per_word(Build::params());

  Delay<Digit, S::kExponentWords - 1> later_words_;
  Digit word_ = 0;
  ap_uint<bits_for(kWindowsPerWord - 1)> used_ = 0;
};

// Algorithm A1, lines 10 to 20, a product at a time. For a window of k bits that is 2^t times an odd number,
// it squares k - t times, multiplies by that odd power, and squares t times. A zero window only squares.
template <int WindowBits>
class ZeroSkipper {
 public:
  using Window = ap_uint<WindowBits>;

  // Of the present product:
  bool multiplies() const { return multiplies_; }
  bool rests() const { return rests_; }  // this side has finished, and the other has not
  Window entry() const { return passed_ >> 1; }

  bool needs_window() const { return !product_due_ && squares_left_ == 0 && windows_left_ != 0; }
  bool has_steps_left() const { return product_due_ || squares_left_ != 0 || windows_left_ != 0; }

  void restart(Setting windows) {
#pragma HLS INLINE
    *this = ZeroSkipper();
    windows_left_ = windows;
  }

  void advance(Window next_window) {
#pragma HLS INLINE
    const bool opens = needs_window();
    multiplies_ = product_due_;
    rests_ = !has_steps_left();
    product_due_ = false;
    if (multiplies_ || rests_) return;
    const Window bits = opens ? next_window : ahead_;
    const ap_uint<1> bit = bits >> (WindowBits - 1);
    ahead_ = bits << 1;
    passed_ = (opens ? Window(0) : Window(passed_ << 1)) | bit;
    product_due_ = bit != 0 && ahead_ == 0;
    squares_left_ = opens ? Squares(WindowBits - 1) : Squares(squares_left_ - 1);
    if (opens) --windows_left_;
  }

 private:
  using Squares = ap_uint<bits_for(WindowBits)>;

  Setting windows_left_ = 0;
  Squares squares_left_ = 0;
  Window passed_ = 0;  // the window's bits that have been squared for
  Window ahead_ = 0;   // and the others, at the top
  bool product_due_ = false;
  bool multiplies_ = false;
  bool rests_ = false;
};

}  // namespace hscm
}  // namespace modmill
