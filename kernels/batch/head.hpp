// The head of the ring: puts an instruction's operands on the lanes.
#pragma once

#include <ap_int.h>

#include "batch/memories.hpp"
#include "batch/signals.hpp"
#include "common/delay.hpp"

namespace modmill {
namespace batch {

template <class Build>
class Head {
  using S = Signals<Build>;
  using Limb = typename S::Limb;
  using Bits = typename S::Bits;
  using Operands = typename Memories<Build>::Operands;
  static constexpr int kW = S::kLimbBits;
  static constexpr int kD = S::kDigitBits;

 public:
  struct Launch {
    typename S::Control control;
    typename S::template Lanes<Limb> lanes;
    bool first_pass;
  };

  void reset() { selected_.reset({S::idle(), {0, 0, 0, 0}, false}); }

  Launch step(const Operands& operands) {
#pragma HLS INLINE
    Launch launch = selected_.pass(select(operands));
    launch.lanes.a = bias_digits(launch);
    return launch;
  }

 private:
  // On a first pass the t lane holds the accumulator. Later passes carry on with the lanes as they left.
  static Launch select(const Operands& operands) {
#pragma HLS INLINE
    const typename S::Beat& beat = operands.beat;
    Launch launch = {beat.control, operands.ring, beat.first_pass};
    if (!beat.first_pass) return launch;
    const Op op = beat.control.op;
    const bool clearing = op == Op::Clear;
    const Limb accumulator = clearing ? Limb(0) : operands.ring.t;
    const Limb source = clearing || beat.zero_source ? Limb(0) : operands.source;
    const bool sets_m = op == Op::SetModulus || op == Op::Add || clearing;
    const bool sets_b = op == Op::Load || (beat.source != kAccumulator && !sets_m);
    launch.lanes = {accumulator, sets_b ? source : accumulator, sets_m ? source : operands.ring.m, 0};
    return launch;
  }

  // Adds the sum of 2^(Di + D-1) to A, in binary. Each D-bit field, less 2^(D-1), is then a balanced digit.
  Bits bias_digits(const Launch& launch) {
#pragma HLS INLINE
    using Phase = ap_uint<kD>;  // one-hot: where a digit's top bit falls in this limb
    const Phase phase = launch.control.first ? Phase(Phase(1) << (kD - 1)) : phase_;
    phase_ = phase >> kW % kD | phase << (kD - kW % kD) % kD;
    Bits bias = 0;
  repeat_phase:
    for (int bit = 0; bit < kW; bit += kD) {
#pragma HLS UNROLL
      bias |= Bits(phase) << bit;
    }
    // Later passes get A back in binary, already biased.
    const Limb balanced = launch.lanes.a;
    const ap_int<kW + 2> sum = balanced + bias + (launch.control.first ? ap_int<2>(0) : carry_);
    carry_ = sum >> kW;
    return launch.first_pass ? Bits(sum) : launch.lanes.a;
  }

  Delay<Launch, S::kTiming> selected_;
  ap_uint<kD> phase_ = 0;
  ap_int<2> carry_ = 0;
};

}  // namespace batch
}  // namespace modmill
