// The toy core. Its adders are as wide as the modulus, so it is easy to read and would be slow on a chip.
#pragma once

#include <ap_int.h>

#include "common/job.hpp"
#include "common/sequencer.hpp"
#include "common/shift_register.hpp"
#include "toy/plan.hpp"
#include "toy/program.hpp"

namespace modmill {
namespace toy {

// x y mod n, a bit of x a clock from the top. x may be any number; y must be below n.
template <int Bits>
class DoubleAndAdd {
  using Number = ap_uint<Bits>;

 public:
  struct Input {
    bool start;
    Number x, y, n;
  };
  using Output = Number;

  Output output() const { return product_; }

  void step(const Input& in) {
#pragma HLS INLINE
    const Number addend = (x_ >> (Bits - 1)) != 0 ? in.y : Number(0);
    const Number doubled = reduce(product_ + product_, in.n);
    product_ = in.start ? Number(0) : reduce(doubled + addend, in.n);
    x_ = in.start ? in.x : Number(x_ << 1);
  }

 private:
  static Number reduce(ap_uint<Bits + 1> sum, Number n) {
#pragma HLS INLINE
    return sum >= n ? Number(sum - n) : Number(sum);
  }

  Number x_ = 0;
  Number product_ = 0;
};

template <class Build>
class Core {
  static constexpr int kWords = number_words(Build::params());
  static constexpr int kBits = kWords * kWordBits;
  using Number = ap_uint<kBits>;

 public:
  using Multiplier = DoubleAndAdd<kBits>;

  static constexpr Word kBuildId = Build::kId;
  static constexpr int kGroupWordsIn = 1 + kSettings + 3 * kWords;
  static constexpr int kGroupWordsOut = kWords;

  static constexpr Plan plan(const Request& request) { return toy::plan(Build::params(), request); }

  void reset() {
    sequencer_.reset();
    op_ = Op::Idle;
  }

  bool wants_input() const {
    return sequencer_.wants_input() || op_ == Op::ReadModulus || op_ == Op::ReadExponent || op_ == Op::Read;
  }
  bool has_output() const { return op_ == Op::Send; }
  Word output() const { return r0_.to_uint(); }
  bool done() const { return sequencer_.done(); }
  Word trace() const { return sequencer_.trace() << 4 | static_cast<Word>(op_); }

  void step(Word input) {
#pragma HLS INLINE
    const bool idle = op_ == Op::Idle;
    const bool take = idle && sequencer_.ready();
    execute(input);
    if (clock_ == last_clock()) op_ = Op::Idle;
    ++clock_;
    if (take) {
      op_ = sequencer_.instruction();
      clock_ = 0;
    }
    sequencer_.step(input, {take, idle, 0});
  }

 private:
  static Number shifted_in(Number number, Word word) {
#pragma HLS INLINE
    return number >> kWordBits | Number(word) << (kBits - kWordBits);
  }

  int last_clock() const {
    if (op_ == Op::Multiply || op_ == Op::Square) return kBits + 1;
    return op_ == Op::Swap || op_ == Op::NextBit || op_ == Op::Preset || op_ == Op::Move ? 0 : kWords - 1;
  }

  void execute(Word input) {
#pragma HLS INLINE
    const Number r0 = r0_;
    const Number r1 = r1_;
    const Number product = multiplier_.output();
    const bool multiplies = op_ == Op::Multiply || op_ == Op::Square;
    const bool last = clock_ == last_clock();
    const bool swaps = op_ == Op::Swap && exponent_.next_bit();
    multiplier_.step({clock_ == 0 || !multiplies, r0, op_ == Op::Square ? r0 : r1, modulus_});
    exponent_.step(op_ == Op::ReadExponent || op_ == Op::Clear, input, op_ == Op::NextBit);

    if (op_ == Op::ReadModulus) modulus_ = shifted_in(modulus_, input);
    if (op_ == Op::Send) r0_ = r0 >> kWordBits;
    if (swaps || op_ == Op::Move || (op_ == Op::Read && clock_ == 0)) r0_ = r1;
    if (op_ == Op::Square && last) r0_ = product;
    if (swaps) r1_ = r0;
    if (op_ == Op::Read) r1_ = shifted_in(r1, input);
    if (op_ == Op::Preset) r1_ = 1;
    if (op_ == Op::Multiply && last) r1_ = product;
    if (op_ == Op::Clear) modulus_ = r0_ = r1_ = 0;
  }

  Sequencer<Program> sequencer_;
  Op op_ = Op::Idle;
  ap_uint<bits_for(kBits + 1)> clock_ = 0;
  Number modulus_ = 0;
  Number r0_ = 0;
  Number r1_ = 0;
  ExponentRegister<kWords> exponent_;
  Multiplier multiplier_;
};

}  // namespace toy
}  // namespace modmill
