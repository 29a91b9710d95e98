// Algorithm 4 of Zhang, Zhu, Liu and Chen, "The Novel Efficient Dual-field FIPS Modular Multiplication", for
// a group of jobs: target = left right / R mod N, for N odd. The result is below N if one operand is.
//
//   scan -> memories -> word multipliers -> term adder -> accumulator -> subtractor
//              ^               | m_i                          | v0            | M - N
//              +---------------+------------------------------+---------------+
//
// A product is 2s^2 + s terms and a square 3(s^2 + s)/2, at one term a lane and clock.
#pragma once

#include <ap_int.h>

#include <cstdint>

#include "common/consumer.hpp"
#include "common/delay.hpp"
#include "common/ram.hpp"
#include "fips/accumulator.hpp"
#include "fips/dual_field.hpp"
#include "fips/instruction.hpp"
#include "fips/memories.hpp"
#include "fips/scan.hpp"
#include "fips/signals.hpp"
#include "fips/subtractor.hpp"

namespace modmill {
namespace fips {

// Write and Read move a word a clock. Nothing else may follow a command until the unit is no longer busy.
enum class Command : std::uint8_t { None, Write, Read, Multiply };

template <class Build>
class Multiplier {
  using S = Signals<Build>;
  using Job = typename S::Job;
  using WordIndex = typename S::WordIndex;
  using Read = typename Memories<Build>::Read;
  using Write = typename Memories<Build>::Write;
  static constexpr int kLanes = S::kLanes;

 public:
  static constexpr int kReadClocks = 2;

  struct Input {
    Command command;
    Product operands;  // Write uses `target` alone; Read reads R0
    Job job;           // this, `word` and `data` are for Write and Read
    WordIndex word;
    Digit data;
    WordIndex last_word;     // s - 1; this and `bits` are steady during a product
    ap_uint<S::kJobs> bits;  // each job's exponent bit
  };

  struct Output {
    bool busy;
    Digit data;  // kReadClocks after a Read
  };

  void reset() {
    scan_.reset();
    scanning_ = reading_ = false;
    draining_ = 0;
  }

  Output output() const { return {scanning_ || draining_ != 0, memories_.left(0)}; }

  Word trace() const {
    const typename S::Slot& slot = scan_.slot();
    return (slot.lanes[0].left.to_uint() << 3 | static_cast<Word>(slot.lanes[0].term)) << 2 | turn_.to_uint();
  }

  void step(const Input& input) {
#pragma HLS INLINE
    const Names names(names_.data());
    const bool bit = ((input.bits.to_uint() >> turn_.to_uint()) & 1) != 0;
    tags_.push(tag(names, bit));

    const Tag done = tags_.tap(S::kWriteAt);
    const Digit v0 = accumulator_.v0();
    const auto reduced =
        subtractor_.pass(done.outcome, v0, modulus_word_.pass(memories_.modulus_word()), product_.field);
    const Digit quotient = multiply_and_add();

    const bool loading = input.command == Command::Write;
    access(names, bit, loading ? loaded(input) : written_back(done, v0, quotient, reduced.difference));

    // Names are read a clock before their job's turn.
    const bool asked = input.command == Command::Read;
    const bool new_job = loading && input.operands.target == kModulus;
    const bool rename = done.outcome == Outcome::TopBit && done.commit && !reduced.reduces;
    names_.step({(scanning_ && !finishing()) || asked, asked ? input.job : S::after(turn_)},
                {new_job || rename, new_job ? input.job : Job(done.job),
                 new_job ? Names::initial().packed() : Names::Packed(done.renamed)});
    control(input);
  }

 private:
  // From the last slot until its writes may be read. The core takes a clock of that to give a command.
  static constexpr int kDrainClocks = larger(S::kWriteAt + S::kDistance - 2, kReadClocks);

  // What a slot carries down the pipeline.
  struct Tag {
    PerLane<Term> terms;
    Move move;
    Outcome outcome;
    bool commit;  // the job wants this product
    std::uint8_t job;
    std::uint8_t word;
    std::uint8_t scratch_row;
    std::uint8_t target_row;
    std::uint8_t renamed;  // the job's names if M is the result
  };

  Tag tag(const Names& names, bool bit) const {
#pragma HLS INLINE
    const typename S::Slot& slot = scan_.slot();
    Tag tag = {};
  tag_lanes:
    for (int lane = 0; lane < kLanes; ++lane) {
#pragma HLS UNROLL
      tag.terms[lane] = slot.lanes[lane].term;
    }
    tag.move = slot.move;
    tag.outcome = slot.outcome;
    tag.commit = bit || !product_.only_if_bit;
    tag.job = turn_;
    tag.word = slot.word;
    tag.scratch_row = names.scratch();
    tag.target_row = names.row(product_.target, bit);
    tag.renamed = names.swapping_scratch_with(product_.target, bit).packed();
    return tag;
  }

  // Clocks the arithmetic. Returns the low word of lane 0's product, in step with v0.
  Digit multiply_and_add() {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable=lanes_ complete
    const bool quotient = tags_.tap(S::kOperandsAt).terms[0] == Term::Quotient;
    PerLane<DoubleDigit> products = {0, 0};
  multiply_lanes:
    for (int lane = 0; lane < kLanes; ++lane) {
#pragma HLS UNROLL
      const Digit right = lane == 0 && quotient ? memories_.inverse() : memories_.right(lane);
      products[lane] = lanes_[lane].pass(memories_.left(lane), right, product_.field);
    }
    const Addend addend = adder_.pass(products, tags_.tap(S::kProductAt).terms, product_.field);
    accumulator_.step(tags_.tap(S::kSumAt).move, addend, product_.field);
    return quotient_.pass(products[0]);
  }

  static Write loaded(const Input& input) {
#pragma HLS INLINE
    const Register target = input.operands.target;
    return {true, target, input.job, Names::initial().row(target, false), input.word, input.data};
  }

  // A word of M - N is written a slot after that of M, over a word of the target that no later column reads.
  Write written_back(const Tag& done, Digit v0, Digit quotient, Digit difference) const {
#pragma HLS INLINE
    const Tag before = tags_.tap(S::kWriteAt + S::kJobs);
    if (before.outcome == Outcome::HighWord) {
      return {before.commit, kScratch, before.job, before.target_row, before.word, difference};
    }
    const bool enable = done.outcome != Outcome::Nothing && done.outcome != Outcome::TopBit;
    return {enable,           kScratch,  done.job,
            done.scratch_row, done.word, done.outcome == Outcome::Quotient ? quotient : v0};
  }

  void access(const Names& names, bool bit, const Write& write) {
#pragma HLS INLINE
    const typename S::Slot& slot = scan_.slot();
    PerLane<Read> lefts = {};
    PerLane<Read> rights = {};
  address_lanes:
    for (int lane = 0; lane < kLanes; ++lane) {
#pragma HLS UNROLL
      const typename S::Factors& factors = slot.lanes[lane];
      const bool used = factors.term != Term::None;
      const bool operands = factors.term == Term::Operands || factors.term == Term::Doubled;
      lefts[lane] = {used, turn_, operands ? names.row(product_.left, bit) : names.scratch(), factors.left};
      rights[lane] = {used, turn_, operands ? names.row(product_.right, bit) : Names::fixed(), factors.right};
    }
    if (reading_) lefts[0] = {true, read_job_, names.row(kR0, false), read_word_};
    const Tag early = tags_.tap(S::kSumAt - S::kTiming);
    const Read modulus = {early.outcome == Outcome::HighWord, early.job, Names::fixed(), early.word};
    memories_.step(lefts, rights, slot.lanes[0].term == Term::Quotient, modulus, write);
  }

  bool finishing() const { return turn_ == S::kJobs - 1 && scan_.slot().outcome == Outcome::TopBit; }

  void control(const Input& input) {
#pragma HLS INLINE
    const bool was_scanning = scanning_;
    if (input.command == Command::Multiply) {
      product_ = input.operands;
      scan_.start();
      scanning_ = true;
      turn_ = S::kJobs - 1;
    } else {
      if (finishing()) scanning_ = false;
      if (turn_ == S::kJobs - 1) scan_.advance(input.last_word, product_.equal);
      turn_ = S::after(turn_);
    }
    if (was_scanning || input.command != Command::None) {
      draining_ = kDrainClocks;
    } else if (draining_ != 0) {
      --draining_;
    }
    reading_ = input.command == Command::Read;
    read_job_ = input.job;
    read_word_ = input.word;
  }

  Product product_ = {};
  bool scanning_ = false;
  ap_uint<bits_for(kDrainClocks)> draining_ = 0;
  Job turn_ = 0;
  bool reading_ = false;
  Job read_job_ = 0;
  WordIndex read_word_ = 0;

  Scan<Build> scan_;
  // A RAM, because a loop runs from the names through the multipliers and the subtractor back to them.
  Ram<4, larger(S::kJobs, 2), S::kDistance, Storage::Lut> names_;
  Memories<Build> memories_;
  Lane<Tag, S::kWriteAt + S::kJobs> tags_;
  WordMultiplier<S::kTiming> lanes_[kLanes];
  TermAdder<Build> adder_;
  Accumulator<Build> accumulator_;
  Delay<Digit, S::kWriteAt - S::kProductAt> quotient_;
  Delay<Digit, S::kTiming> modulus_word_;
  Subtractor<Build> subtractor_;
};

}  // namespace fips
}  // namespace modmill
