// The FFT operator: equations 27 and 28, two butterflies a clock, v stages of s/4 clocks.
//
// Every stage has the same geometry. Clock t reads elements 4t to 4t + 3, and writes 2t, 2t + 1 and those s/2
// above. The first stage reads in bit-reversed order and the last one writes in natural order.
#pragma once

#include <ap_int.h>

#include <cstdint>

#include "common/delay.hpp"
#include "fmle/instruction.hpp"
#include "fmle/memories.hpp"
#include "fmle/residue.hpp"
#include "fmle/timeline.hpp"

namespace modmill {
namespace fmle {

// a + b phi^power and a - b phi^power, with limbs within 7.
template <class S>
class Butterfly {
 public:
  struct Input {
    bool enable;
    Residue<S> a;
    Residue<S> b;
    typename Twiddle<S>::Power power;
  };
  struct Output {
    Residue<S> sum;
    Residue<S> difference;
  };

  Output output() const { return output_; }

  MODMILL_MODULE void step(const Input& input) {
#pragma HLS INLINE
    if (!input.enable) return;
    const Residue<S> b = twiddle_.pass(b_.pass(input.b), power_.pass(input.power));
    const Residue<S> a = carried_.pass(carried(a_.pass(input.a)));
    output_ = {a + b, a - b};
  }

 private:
  Delay<Residue<S>, S::twiddle_clocks(S::kTiming)> a_;
  Delay<Residue<S>, S::kTiming> carried_;
  Delay<Residue<S>, S::kTiming> b_;
  Delay<typename Twiddle<S>::Power, S::kTiming> power_;
  Twiddle<S> twiddle_;
  Output output_ = {};
};

template <class S>
class Transform {
 public:
  void reset() { running_ = false; }
  bool running() const { return running_; }

  // The first stage's reads. Positions 4t to 4t + 3 hold element reverse(t) of each quarter.
  Access number_read() const {
#pragma HLS INLINE
    const bool reading = beat().valid && beat().first && !inverse_;
    return {reading, number_, static_cast<std::uint8_t>(reversed_clock() >> 1)};
  }
  Access product_read() const {
    return {beat().valid && beat().first && inverse_, product_, reversed_clock()};
  }

  // The last stage's writes.
  Access spectrum_write() const {
#pragma HLS INLINE
    const Beat done = timeline_.at(kClocks);
    return {done.valid && done.last, done.spectrum, done.clock};
  }
  Access shared_write() const {
#pragma HLS INLINE
    const Beat done = timeline_.at(kClocks);
    return {done.valid && done.last && done.forwards, done.shared, done.clock};
  }
  Quad<S> result() const {
#pragma HLS INLINE
    return {{butterflies_[0].output().sum, butterflies_[1].output().sum, butterflies_[0].output().difference,
             butterflies_[1].output().difference}};
  }

  void step(bool start, const Instruction& instruction, const NumberRam<S>& numbers,
            const ProductRam<S>& products) {
#pragma HLS INLINE
    const Beat arrived = timeline_.at(1);
    const Quad<S> inputs = gather(arrived, numbers, products);
    step_scratch(beat(), timeline_.at(kClocks), result());
  each_butterfly:
    for (int i = 0; i < 2; ++i) {
#pragma HLS UNROLL
      butterflies_[i].step({timeline_.busy(), inputs[2 * i], inputs[2 * i + 1], power(arrived, i)});
    }
    timeline_.push(beat());
    advance(start, instruction);
  }

 private:
  static constexpr int kClocks = S::transform_clocks(S::kTiming);
  static constexpr int kUpperHalf = S::kQuads / 2;
  using Power = typename Twiddle<S>::Power;

  struct Beat {
    bool valid;
    bool first;
    bool last;
    bool inverse;
    bool weighted;
    bool forwards;
    bool buffer;  // the scratch vector that this stage writes; it reads the other
    std::uint8_t clock;
    std::uint8_t span;  // J
    std::uint8_t spectrum;
    std::uint8_t shared;
  };

  Beat beat() const {
#pragma HLS INLINE
    return {running_ && clock_ < S::kQuads,
            span_[S::kStages - 1],
            span_[0],
            inverse_,
            weighted_,
            forwards_,
            buffer_,
            static_cast<std::uint8_t>(clock_ & (S::kQuads - 1)),
            static_cast<std::uint8_t>(span_),
            spectrum_,
            shared_};
  }

  std::uint8_t reversed_clock() const {
#pragma HLS INLINE
    int reversed = 0;
  reverse:
    for (int bit = 0; bit < S::kStages - 2; ++bit) {
#pragma HLS UNROLL
      reversed = reversed << 1 | (clock_[bit] ? 1 : 0);
    }
    return static_cast<std::uint8_t>(reversed);
  }

  // Of phi, for butterfly i = 2t + which: 2J floor(i/J), plus J in an NCT, negated in an inverse.
  static Power power(const Beat& beat, int which) {
#pragma HLS INLINE
    const Power span = beat.span;
    const Power rounded = Power(beat.clock << 1 | which) & Power(-span);
    const Power forward = Power(rounded << 1) | (beat.weighted ? span : Power(0));
    return beat.inverse ? Power(-forward) : forward;
  }

  Quad<S> gather(const Beat& beat, const NumberRam<S>& numbers, const ProductRam<S>& products) const {
#pragma HLS INLINE
    using Digit = ap_uint<S::kDigitBits + 1>;
    const bool upper = (beat.clock & kUpperHalf) != 0;
    Quad<S> inputs;
  each_lane:
    for (int lane = 0; lane < 4; ++lane) {
#pragma HLS UNROLL
      const int quarter = (lane & 1) << 1 | lane >> 1;
      const DigitPair<S> digits = numbers.quarter(quarter);
      const Residue<S> digit = to_residue<S>(upper ? Digit(digits.odd) : Digit(digits.even));
      const Residue<S> earlier = select(upper, scratch_[lane ^ 2].data(), scratch_[lane].data());
      inputs[lane] = select(beat.first, select(beat.inverse, products.quarter(quarter), digit), earlier);
    }
    return inputs;
  }

  // Element i is in row i / 4 of bank i mod 4, but in the upper half of a vector the two pairs of banks
  // change places. So the pair written to each half, like the two pairs read, never share a bank.
  void step_scratch(const Beat& reading, const Beat& writing, const Quad<S>& quad) {
#pragma HLS INLINE
    const Access read = {reading.valid && !reading.first, !reading.buffer, reading.clock};
    const bool odd_clock = (writing.clock & 1) != 0;
  each_bank:
    for (int bank = 0; bank < 4; ++bank) {
#pragma HLS UNROLL
      const bool upper = odd_clock != (bank >= 2);
      const auto row = static_cast<std::uint8_t>(writing.clock >> 1 | (upper ? kUpperHalf : 0));
      scratch_[bank].step(read, {writing.valid && !writing.last, writing.buffer, row},
                          select(odd_clock, quad[bank ^ 2], quad[bank]));
    }
  }

  void advance(bool start, const Instruction& instruction) {
#pragma HLS INLINE
    if (start) {
      running_ = true;
      clock_ = 0;
      span_ = S::kPairs;
      buffer_ = false;
      inverse_ = instruction.op == Op::Inverse;
      weighted_ = instruction.op == Op::Forward && instruction.wrap == Wrap::Negacyclic;
      forwards_ = instruction.shared != Shared::None;
      number_ = vector_of<S>(instruction.job, instruction.number);
      product_ = vector_of<S>(instruction.job, instruction.wrap);
      spectrum_ = vector_of<S>(instruction.job, instruction.spectrum);
      shared_ = vector_of<S>(instruction.job, instruction.shared);
    } else if (running_ && clock_ == S::kStageClocks - 1) {
      running_ = span_ != 1;
      clock_ = 0;
      span_ >>= 1;
      buffer_ = !buffer_;
    } else if (running_) {
      ++clock_;
    }
  }

  bool running_ = false;
  ap_uint<bits_for(S::kStageClocks - 1)> clock_ = 0;
  ap_uint<S::kStages> span_ = 0;  // J = s/2, s/4, ... 1
  bool buffer_ = false;
  bool inverse_ = false;
  bool weighted_ = false;
  bool forwards_ = false;
  std::uint8_t number_ = 0;
  std::uint8_t product_ = 0;
  std::uint8_t spectrum_ = 0;
  std::uint8_t shared_ = 0;

  Timeline<Beat, kClocks> timeline_;
  Wires<Butterfly<S>, 2> butterflies_;
  Wires<Bank<S, 2, S::kTransformDistance>, 4> scratch_;
};

}  // namespace fmle
}  // namespace modmill
