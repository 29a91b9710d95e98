// The tail of the ring: does the additions that are not products, and resolves carries.
#pragma once

#include <ap_int.h>

#include "batch/chain.hpp"
#include "batch/signals.hpp"
#include "common/delay.hpp"

namespace modmill {
namespace batch {

template <class Build>
class Tail {
  using S = Signals<Build>;
  using Control = typename S::Control;
  using Limb = typename S::Limb;
  using Bits = typename S::Bits;
  using Redundant = typename S::Redundant;
  using Lanes = typename Chain<Build>::Output;
  static constexpr int kW = S::kLimbBits;

 public:
  void reset() {
    arriving_.reset(S::idle());
    below_.reset({S::idle(), {0, 0, 0, 0}});
  }

  typename S::Result result() const { return result_; }

  // `control` comes a clock before its lanes.
  void step(const Control& control, const Lanes& lanes) {
#pragma HLS INLINE
    resolve(biased_.pass(shift_and_bias(summed_.pass(add(arriving_.pass(control), lanes)))));
  }

 private:
  struct Stage {
    Control control;
    Lanes lanes;
  };

  // 2^(W-1) added before the carry is cut off, and flipped back after, leaves a balanced limb.
  static Bits bias(const Control& control) {
    return control.op == Op::Emit ? Bits(0) : Bits(Bits(1) << (kW - 1));
  }

  Stage add(const Control& control, const Lanes& lanes) {
#pragma HLS INLINE
    const Op op = control.op;
    const bool halving = op == Op::Halve;
    const bool wanted =
        halving ? (lanes.b & 1) != 0 : op == Op::Add || (op == Op::AddIfNegative && control.negative);
    const Limb m = adds_m_.pass(control.first, wanted) ? lanes.m : Limb(0);
    Redundant value = lanes.b;
    if (op == Op::Load) value = Bits(lanes.b);
    if (op == Op::Multiply) value = lanes.t;
    Stage summed = {control, lanes};
    summed.lanes.t = value + (halving ? Limb(~m) : m) + ap_uint<1>(halving);
    return summed;
  }

  Stage shift_and_bias(const Stage& above) {
#pragma HLS INLINE
    Stage stage = below_.pass(above);
    const bool halving = stage.control.op == Op::Halve;
    const bool bit_from_above = halving && !stage.control.last && (above.lanes.t & 1) != 0;
    const Redundant value = halving ? Redundant(stage.lanes.t >> 1) : stage.lanes.t;
    const ap_uint<kW + 1> top =
        bit_from_above ? ap_uint<kW + 1>(1) << kW : ap_uint<kW + 1>(bias(stage.control));
    stage.lanes.t = value + top;
    return stage;
  }

  void resolve(const Stage& stage) {
#pragma HLS INLINE
    const bool first = stage.control.first;
    const ap_int<kW + 3> sum = stage.lanes.t + (first ? ap_int<3>(0) : carry_);
    carry_ = sum >> kW;
    const Limb limb = sum ^ bias(stage.control);
    // A balanced number has the sign of its highest limb that is not zero.
    const bool negative = limb < 0 || (limb == 0 && !first && result_.control.negative);
    result_ = {stage.control, {stage.lanes.a, stage.lanes.b, stage.lanes.m, limb}};
    result_.control.negative = negative;
  }

  Delay<Control, 1> arriving_;
  Hold<bool, 0> adds_m_;
  Delay<Stage, S::kTiming> summed_;
  Delay<Stage, 1> below_;
  Delay<Stage, S::kTiming> biased_;
  ap_int<3> carry_ = 0;
  typename S::Result result_ = {};
};

}  // namespace batch
}  // namespace modmill
