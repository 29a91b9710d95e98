// The fmle core (figure 1): two PEs run one instruction stream, and multiply by the same shared vector.
//
//   sequencer ---> PE A <--- shared RAM ---> PE B
//                   |            ^            |
//                   +---> forward one PE's <--+      <--- exponent bit
//
// In the ladder, the exponent bit only selects whose transforms are forwarded: no address, no enable and no
// clock count depends on it. From right to left, PE A always forwards, and the bit enables PE B.
#pragma once

#include <ap_int.h>

#include "common/delay.hpp"
#include "common/job.hpp"
#include "common/sequencer.hpp"
#include "fmle/exponent.hpp"
#include "fmle/instruction.hpp"
#include "fmle/memories.hpp"
#include "fmle/pe.hpp"
#include "fmle/plan.hpp"
#include "fmle/port.hpp"
#include "fmle/program.hpp"
#include "fmle/shape.hpp"

namespace modmill {
namespace fmle {

template <class Build>
class Core {
  using S = Shape<Build>;
  static constexpr int kNumberWords = S::kPairs * S::kWordsPerPair;

 public:
  using Multiplier = Pe<S>;

  static constexpr Word kBuildId = Build::kId;
  static constexpr int kGroupWordsIn = 1 + kSettings + S::kJobs * (S::kExponentWordsHeld + 6 * kNumberWords);
  static constexpr int kGroupWordsOut = S::kJobs * kNumberWords;

  static constexpr Plan plan(const Request& request) {
    constexpr Format kFormat = format(Build::params());
    return fmle::plan(kFormat, request);
  }

  void reset() {
    sequencer_.reset();
    a_.reset();
    b_.reset();
    port_.reset();
    exponents_[0].reset();
    exponents_[kLastJob].reset();
    countdown_ = 0;
  }

  bool wants_input() const {
#pragma HLS INLINE
    return sequencer_.wants_input() || port_.wants_input() || exponents_[0].wants_input() ||
           exponents_[kLastJob].wants_input();
  }
  bool has_output() const { return port_.has_output(); }
  Word output() const { return port_.output(); }
  bool done() const { return sequencer_.done(); }
  Word trace() const { return sequencer_.trace() << 6 | a_.activity() << 3 | b_.activity(); }

  // What starts on this clock, and on which PEs.
  struct Start {
    Op op;
    bool on_a;
    bool on_b;
  };
  Start starting() const {
#pragma HLS INLINE
    const Instruction next = sequencer_.instruction();
    const bool b_joins = next.pes == Pes::AAndBIfBitSet ? !S::kLadder && bit() : next.pes != Pes::A;
    return {takes() ? next.op : Op::Wait, takes() && next.pes != Pes::B, takes() && b_joins};
  }

  void step(Word input) {
#pragma HLS INLINE
    const Instruction instruction = sequencer_.instruction();
    const Start start = starting();
    const typename Pe<S>::Output a = a_.output();
    const typename Pe<S>::Output b = b_.output();

    const Residue<S> shared = shared_.element();
    a_.step(pe_input(start.on_a, port_.serves_a(), shared));
    b_.step(pe_input(start.on_b, port_.serves_b(), shared));
    forward(a, b);
    if (S::kLadder && is_transform(start.op)) b_is_squaring_ = instruction.pes == Pes::Both && !bit();

    port_.step(is_transfer(start.op), instruction, input, port_.serves_a() ? a.digits : b.digits);
  each_job:
    for (int job = 0; job < S::kJobs; ++job) {
#pragma HLS UNROLL
      exponents_[job].step(instruction.job == job ? start.op : Op::Wait, input);
    }

    const Feedback feedback = {takes(), countdown_ == 0, 0};
    if (feedback.take || !feedback.idle)
      countdown_ = (feedback.take ? Countdown(instruction.clocks) : countdown_) - 1;
    sequencer_.step(input, feedback);
  }

 private:
  static constexpr int kLastJob = S::kJobs - 1;
  using Countdown = ap_uint<bits_for(kNumberWords + 2 * S::kStages * S::kStageClocks)>;

  bool takes() const { return sequencer_.ready() && countdown_ == 0; }
  bool bit() const {
    return sequencer_.instruction().job == 0 ? exponents_[0].bit() : exponents_[kLastJob].bit();
  }

  typename Pe<S>::Input pe_input(bool start, bool served, const Residue<S>& shared) const {
#pragma HLS INLINE
    Access read = port_.number_read();
    Access write = port_.number_write();
    read.enable = read.enable && served;
    write.enable = write.enable && served;
    return {start, sequencer_.instruction(), shared, read, write, port_.digits()};
  }

  // PEs that are both active are in step, and PE A is active whenever anything is forwarded.
  void forward(const typename Pe<S>::Output& a, const typename Pe<S>::Output& b) {
#pragma HLS INLINE
    const bool from_b = S::kLadder && forwards_from_b_.pass(b_is_squaring_);
    Quad<S> forwarded;
  each_lane:
    for (int lane = 0; lane < 4; ++lane) {
#pragma HLS UNROLL
      forwarded[lane] = select(from_b, b.transformed[lane], a.transformed[lane]);
    }
    shared_.step(a.shared_read.enable ? a.shared_read : b.shared_read, a.shared_write, forwarded);
  }

  Sequencer<Program<S>> sequencer_;
  Countdown countdown_ = 0;
  Pe<S> a_;
  Pe<S> b_;
  SpectrumRam<S, kSharedSlots> shared_;
  Port<S> port_;
  Wires<Exponent<S>, S::kJobs> exponents_;
  bool b_is_squaring_ = false;
  Delay<bool, S::transform_clocks(S::kTiming)> forwards_from_b_;
};

}  // namespace fmle
}  // namespace modmill
