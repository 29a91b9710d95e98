// The fips core: the sequencer, each job's exponent, and the word counter that loads and stores operands.
#pragma once

#include <ap_int.h>

#include "common/job.hpp"
#include "common/sequencer.hpp"
#include "common/shift_register.hpp"
#include "fips/multiplier.hpp"
#include "fips/plan.hpp"
#include "fips/program.hpp"

namespace modmill {
namespace fips {

template <class Build>
class Core {
  using S = Signals<Build>;

 public:
  using Multiplier = fips::Multiplier<Build>;

  static constexpr Word kBuildId = Build::kId;
  static constexpr int kGroupWordsIn =
      1 + kSettings + S::kJobs * (key_words(Build::params(), Operation::PowMod, S::kWords) + S::kWords);
  static constexpr int kGroupWordsOut = S::kJobs * S::kWords;

  static constexpr Plan plan(const Request& request) { return fips::plan(Build::params(), request); }

  void reset() {
    sequencer_.reset();
    multiplier_.reset();
    instruction_.op = Op::Idle;
    job_ = 0;
    storing_ = 0;
  }

  bool wants_input() const { return sequencer_.wants_input() || instruction_.op == Op::Load; }
  bool has_output() const { return storing_[Multiplier::kReadClocks - 1]; }
  Word output() const { return multiplier_.output().data; }
  bool done() const { return sequencer_.done(); }
  Word trace() const {
    return sequencer_.trace() << 16 | static_cast<Word>(instruction_.op) << 13 | multiplier_.trace();
  }

  void step(Word input) {
#pragma HLS INLINE
    const Op op = instruction_.op;
    const bool idle = op == Op::Idle && !multiplier_.output().busy;
    const bool writes = op == Op::Load || op == Op::SetOne || op == Op::Clear;
    const bool exponent = writes && instruction_.operands.target == kExponent;
    const Word data = op == Op::Load ? input : op == Op::SetOne && word_ == 0 ? 1 : 0;

    const ap_uint<S::kJobs> bits = bits_;
    if (exponent || op == Op::NextBit) step_exponents(exponent, data);

    Command command = Command::None;
    if (writes && !exponent) command = Command::Write;
    if (op == Op::Store) command = Command::Read;
    if (op == Op::Multiply) command = Command::Multiply;
    multiplier_.step(
        {command, instruction_.operands, job_, word_, data, sequencer_.setting(kLastWord), bits});
    storing_ = storing_ << 1 | ap_uint<1>(op == Op::Store);

    const bool take = idle && sequencer_.ready();
    if (take) {
      instruction_ = sequencer_.instruction();
      word_ = 0;
    } else if (op != Op::Idle) {
      if (op == Op::NextJob) job_ = S::after(job_);
      if (word_ == last_word(writes || op == Op::Store)) instruction_.op = Op::Idle;
      ++word_;
    }
    static_assert(kAnyBitSet == 0, "the lowest condition");
    const bool any_bit_set = Build::params().schedule == Schedule::LeftToRight && bits != 0;
    sequencer_.step(input, {take, idle, any_bit_set});
  }

 private:
  // Loads a word of the current job's exponent, or moves every job to its next bit.
  void step_exponents(bool load, Word data) {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable=exponents_ complete
  each_job:
    for (int job = 0; job < S::kJobs; ++job) {
#pragma HLS UNROLL
      if (!load) bits_[job] = exponents_[job].next_bit();
      exponents_[job].step(load && job_ == job, data, !load);
    }
  }

  typename S::WordIndex last_word(bool transfer) const {
#pragma HLS INLINE
    if (!transfer || instruction_.operands.target == kInverse) return 0;
    if (instruction_.operands.target == kExponent) return S::kWords - 1;
    return sequencer_.setting(kLastWord);
  }

  Sequencer<Program<Build>> sequencer_;
  Instruction instruction_ = {};
  typename S::Job job_ = 0;
  typename S::WordIndex word_ = 0;
  ap_uint<Multiplier::kReadClocks> storing_ = 0;  // which of the last clocks asked for a result word
  Multiplier multiplier_;
  ExponentRegister<S::kWords> exponents_[S::kJobs];
  ap_uint<S::kJobs> bits_ = 0;  // each job's current exponent bit
};

}  // namespace fips
}  // namespace modmill
