// Decides, at compile time, on which clock each instruction starts. The hardware has no interlocks: it only
// counts down Instruction::clocks, so its timing cannot depend on data.
//
// An instruction claims units, RAM ports and vectors, each for a span of clocks after its start, and starts
// when every span lies after the earlier claims. Starting later than planned is therefore always safe.
#pragma once

#include <cstdint>

#include "common/job.hpp"
#include "common/listing.hpp"
#include "common/math.hpp"
#include "fmle/instruction.hpp"

namespace modmill {
namespace fmle {

enum Resource : std::uint8_t {
  kTransformUnit,
  kMultiplyUnit,
  kReduceUnit,
  kPortUnit,
  kNumberReadPort,
  kNumberWritePort,
  kSpectrumReadPort,
  kProductReadPort,
  // Each job has its own of these.
  kExponent,
  kFirstNumber,
  kFirstSpectrum = kFirstNumber + kNumbers,
  kFirstProduct = kFirstSpectrum + kSpectra,
  kFirstShared = kFirstProduct + kWraps,
  kResources = kFirstShared + kSharedSlots,
};

// What one instruction claims. Clock 0 is that of its first RAM read.
template <class S>
class Claims {
 public:
  struct Claim {
    int resource = 0;
    int from = 0;
    int until = 0;
  };

  constexpr explicit Claims(const Instruction& instruction) : job_(instruction.job) {
    if (is_transform(instruction.op)) {
      transform(instruction);
    } else if (is_multiply(instruction.op)) {
      multiply(instruction);
    } else if (is_reduce(instruction.op)) {
      reduce(instruction);
    } else if (is_transfer(instruction.op)) {
      transfer(instruction);
    } else {
      claim(kExponent, 0, 2 + S::kTransformDistance);
    }
    if (instruction.pes == Pes::Both || instruction.pes == Pes::AAndBIfBitSet) claim(kExponent, 0, 0);
  }

  Claim all[7] = {};
  int count = 0;

 private:
  constexpr void claim(int resource, int from, int until) {
    all[count++] = {resource < kExponent ? resource : resource + job_ * kResources, from, until};
  }
  constexpr void claim(Number slot, int from, int until) {
    claim(kFirstNumber + static_cast<int>(slot), from, until);
  }
  constexpr void claim(Spectrum slot, int from, int until) {
    claim(kFirstSpectrum + static_cast<int>(slot), from, until);
  }
  constexpr void claim(Wrap slot, int from, int until) {
    claim(kFirstProduct + static_cast<int>(slot), from, until);
  }
  constexpr void claim(Shared slot, int from, int until) {
    if (slot < Shared::One) claim(kFirstShared + static_cast<int>(slot), from, until);
  }

  // The last stage writes faster than any unit reads, so a reader may follow its first word.
  constexpr void transform(const Instruction& instruction) {
    constexpr int kLastStage = (S::kStages - 1) * S::kStageClocks;
    claim(kTransformUnit, 0, kLastStage + S::kQuads);
    if (instruction.op == Op::Forward) {
      claim(kNumberReadPort, 0, S::kQuads);
      claim(instruction.number, 0, S::kQuads);
    } else {
      claim(kProductReadPort, 0, S::kQuads);
      claim(instruction.wrap, 0, S::kQuads);
    }
    claim(instruction.spectrum, kLastStage, kLastStage + S::kTransformLatency);
    claim(instruction.shared, kLastStage, kLastStage + S::kTransformLatency);
  }

  // A transform needs the whole product, but another pointwise pass may follow its first word.
  constexpr void multiply(const Instruction& instruction) {
    const bool reads_product = instruction.op != Op::Multiply;
    claim(kMultiplyUnit, 0, S::kPoints);
    claim(instruction.shared, 0, S::kPoints);
    claim(instruction.wrap, reads_product ? S::kPoints - 1 : 0, S::kPoints - 1 + S::kMultiplyLatency);
    if (reads_product) claim(kProductReadPort, 0, S::kPoints);
    if (instruction.op == Op::MultiplyAgain) return;
    claim(kSpectrumReadPort, 0, S::kPoints);
    claim(instruction.spectrum, 0, S::kPoints);
  }

  constexpr void reduce(const Instruction& instruction) {
    constexpr int kRereads = S::restrict_clocks(S::kTiming) - 1;
    constexpr int kWrites = S::reduce_clocks(S::kTiming);
    const int whole_laps = instruction.op == Op::ReduceExactly ? 2 : 1;
    const int clocks =
        whole_laps * S::kLapClocks + (instruction.op == Op::ReduceAndHalve ? S::kPairs : S::kShortLapPairs);
    claim(kReduceUnit, 0, clocks + 1);  // the accumulator is cleared on the clock between two sums
    claim(kSpectrumReadPort, 0, S::kPairs);
    claim(Spectrum::Coefficients, 0, S::kPairs);
    claim(kNumberReadPort, S::kLapClocks + kRereads, clocks + kRereads);
    claim(kNumberWritePort, kWrites, clocks + kWrites);
    claim(instruction.number, kWrites, clocks - 1 + S::kReduceLatency);
  }

  constexpr void transfer(const Instruction& instruction) {
    const int clocks = S::kPairs * (instruction.op == Op::Compare ? 2 : S::kWordsPerPair);
    if (instruction.op == Op::Load || instruction.op == Op::Clear) {
      claim(kPortUnit, 0, clocks + 1);
      claim(kNumberWritePort, 0, clocks + 1);
      claim(instruction.number, 0, clocks + S::kReduceDistance);
    } else {
      claim(kPortUnit, 0, clocks + 2);
      claim(kNumberReadPort, 0, clocks);
      claim(Number::X, 0, clocks);
      claim(Number::Modulus, 0, clocks);
    }
  }

  int job_;
};

// Takes a program as written for one job, and makes the listing for a group. Loops do not nest.
template <class S>
class Scheduler {
 public:
  using Code = Listing<Instruction, 150 * S::kJobs>;

  // The wait lets whatever a reset left in the pipelines run out.
  constexpr void begin(Operation operation) {
    listing.begin(operation);
    wait(larger(S::kReduceLatency, S::kMultiplyLatency));
  }
  constexpr void finish() {
    drain();
    listing.finish();
  }

  // What follows is for one job, as the order of the streams requires; or for all, interleaved.
  constexpr void only(int job) { choose_jobs(job, job + 1); }
  constexpr void all_jobs() { choose_jobs(0, S::kJobs); }

  constexpr void operator()(const Instruction& instruction) { block_[block_size_++] = instruction; }

  constexpr void repeat(int setting) {
    drain();
    listing.repeat(setting);
  }
  constexpr void repeat_fixed(int times) {
    drain();
    listing.repeat_fixed(times);
  }

  // The next round starts as soon as each of its claims lies after this round's.
  constexpr void end() {
    flush();
    int period = now_ + kIssueClocks;
    for (int i = 0; i < kAllResources; ++i) period = larger(period, free_from_[i] - first_claimed_[i]);
    const int unfinished = all_finished() - period;
    close_last(period);
    listing.end();
    wait(unfinished);
  }

  Code listing;

 private:
  static constexpr int kAllResources = S::kJobs * kResources;
  static constexpr int kIssueClocks = 2;  // the sequencer's fastest
  static constexpr int kNever = 1 << 20;

  constexpr void choose_jobs(int first, int end) {
    flush();
    first_job_ = first;
    end_job_ = end;
  }

  constexpr Instruction pending(int job, int index) const {
    Instruction instruction = block_[index];
    instruction.job = static_cast<std::uint8_t>(job);
    return instruction;
  }

  constexpr int earliest_start(const Instruction& instruction) const {
    const Claims<S> claims(instruction);
    int start = last_ == 0 ? 0 : now_ + kIssueClocks;
    for (int i = 0; i < claims.count; ++i) {
      start = larger(start, free_from_[claims.all[i].resource] - claims.all[i].from);
    }
    return start;
  }

  // Merges the jobs' copies of the block: the instruction that can start first goes first. The FFT operator
  // is the busiest unit, so a transform also overtakes what could start up to a stage before it.
  constexpr void flush() {
    int next[S::kJobs] = {};
    for (int left = block_size_ * (end_job_ - first_job_); left > 0; --left) {
      int best_job = 0;
      int best_rank = kNever;
      for (int job = first_job_; job < end_job_; ++job) {
        if (next[job] == block_size_) continue;
        const Instruction instruction = pending(job, next[job]);
        const int rank = earliest_start(instruction) - (is_transform(instruction.op) ? S::kStageClocks : 0);
        if (rank >= best_rank) continue;
        best_job = job;
        best_rank = rank;
      }
      issue(pending(best_job, next[best_job]++));
    }
    block_size_ = 0;
  }

  constexpr void issue(const Instruction& instruction) {
    const int start = earliest_start(instruction);
    const Claims<S> claims(instruction);
    for (int i = 0; i < claims.count; ++i) {
      const int resource = claims.all[i].resource;
      first_claimed_[resource] = smaller(first_claimed_[resource], start + claims.all[i].from);
      free_from_[resource] = larger(free_from_[resource], start + claims.all[i].until);
    }
    close_last(start);
    last_ = listing.size;
    now_ = start;
    listing(instruction);
  }

  constexpr void close_last(int next_start) {
    if (last_ != 0) listing.lines[last_].instruction.clocks = static_cast<std::uint16_t>(next_start - now_);
  }

  constexpr int all_finished() const {
    int finished = now_ + kIssueClocks;
    for (int i = 0; i < kAllResources; ++i) finished = larger(finished, free_from_[i]);
    return finished;
  }

  // Both of these leave nothing in flight, and start counting clocks anew.
  constexpr void drain() {
    flush();
    close_last(all_finished());
    restart();
  }
  constexpr void wait(int clocks) {
    Instruction pause;
    pause.clocks = static_cast<std::uint16_t>(larger(clocks, kIssueClocks));
    listing(pause);
    restart();
  }

  constexpr void restart() {
    last_ = 0;
    now_ = 0;
    for (int i = 0; i < kAllResources; ++i) {
      free_from_[i] = 0;
      first_claimed_[i] = kNever;
    }
  }

  Instruction block_[40] = {};
  int block_size_ = 0;
  int first_job_ = 0;
  int end_job_ = 1;
  int last_ = 0;  // the line of the last instruction, or 0 if nothing is in flight
  int now_ = 0;   // its start
  int free_from_[kAllResources] = {};
  int first_claimed_[kAllResources] = {};
};

}  // namespace fmle
}  // namespace modmill
