// The core's RAMs, all addressed by ring position. Every long feedback loop closes here.
#pragma once

#include <ap_int.h>

#include "batch/signals.hpp"
#include "common/delay.hpp"
#include "common/job.hpp"
#include "common/ram.hpp"

namespace modmill {
namespace batch {

template <class Build>
class Memories {
  using S = Signals<Build>;
  using Beat = typename S::Beat;
  using Limb = typename S::Limb;
  using Result = typename S::Result;
  static constexpr int kW = S::kLimbBits;
  static constexpr int kT = S::kTiming;

 public:
  // Clocks from a beat to the reads that it causes.
  static constexpr int kLookupClocks = 1 + 3 * kT;

  struct Operands {
    Beat beat;
    typename S::template Lanes<Limb> ring;
    Limb source;  // the register that the beat names, or the input word of a Load
  };

  // Stores `result`, and returns the operands of the beat of kLookupClocks + 1 + timing clocks ago.
  Operands step(const Beat& beat, Word input, const Result& result) {
#pragma HLS INLINE
    beats_.push(beat);
    inputs_.push(input);
    const Register row = row_.pass(choose_row(beats_.tap(kT + 1)));
    access_exponents(beats_.tap(kT), inputs_.tap(kT));
    const FileAddress address = address_.pass(file_address(row, beats_.tap(2 * kT + 1).source_position));

    const Limb source = beats_.tap(kLookupClocks + 1).control.op == Op::Load
                            ? Limb(inputs_.tap(kLookupClocks + 1))
                            : Limb(file_.data());
    const RingWord word = word_.pass(ring_.data());
    Operands operands = {beats_.tap(kLookupClocks + 1 + kT),
                         {word, word >> kW, word >> 2 * kW, word >> 3 * kW},
                         source_.pass(source)};
    operands.beat.control.negative = negative_.pass(signs_.data() != 0);
    access(beats_.tap(kLookupClocks), address, result);
    return operands;
  }

 private:
  // The next pass reads a position a ring's length after this pass did, and the write comes loop_clocks
  // after the read. The program keeps every other dependence at least that far apart.
  static constexpr int kDistance = ring_limbs(Build::params()) - loop_clocks(Build::params());
  static constexpr Storage kFileStorage =
      Build::params().table == Table::Uram ? Storage::Ultra : Storage::Block;

  static constexpr int kRowLimbs = ceil_div(S::kCapacity, 16) * 16;  // round, for a short address adder

  using File = Ram<kW, kRegisters * kRowLimbs, kDistance, kFileStorage>;
  using RingWord = ap_uint<4 * kW>;
  using ExponentWord = ap_uint<kWindowsPerWord * kMaxWindowBits>;
  using FileAddress = typename File::Address;

  static FileAddress file_address(Register row, typename S::Position position) {
#pragma HLS INLINE
    return ap_uint<bits_for(kRegisters - 1)>(row) * kRowLimbs + position;
  }

  // Replaces kWindowEntry by the table entry that it stands for. This is the exponent's only use.
  Register choose_row(const Beat& beat) const {
#pragma HLS INLINE
    if (beat.source != kWindowEntry) return beat.source;
    ap_uint<kMaxWindowBits> window = 0;
  pick_window:
    for (int field = 0; field < kWindowsPerWord; ++field) {
#pragma HLS UNROLL
      if (beat.window_field == field) window = exponents_.data() >> (field * kMaxWindowBits);
    }
    return static_cast<Register>(window.to_int());
  }

  void access_exponents(const Beat& beat, ExponentWord input) {
#pragma HLS INLINE
    const Op op = beat.control.op;
    const bool loading = op == Op::Load && beat.control.destination == kExponent;
    exponents_.step({op != Op::Idle && beat.source == kWindowEntry, beat.window_word},
                    {loading || op == Op::Clear, beat.control.position, loading ? input : ExponentWord(0)});
  }

  void access(const Beat& beat, FileAddress source, const Result& result) {
#pragma HLS INLINE
    using Bits = typename S::Bits;
    const Op reader = beat.control.op;
    const Op writer = result.control.op;
    const typename S::Position target = result.control.position;
    const RingWord word = RingWord(result.lanes.a) | RingWord(Bits(result.lanes.b)) << kW |
                          RingWord(Bits(result.lanes.m)) << 2 * kW | RingWord(Bits(result.lanes.t)) << 3 * kW;
    ring_.step({reader != Op::Idle && reader != Op::Load, beat.control.position},
               {writer != Op::Idle && writer != Op::Load, target, word});
    file_.step({reader != Op::Idle && beat.source != kAccumulator && beat.first_pass, source},
               {writer != Op::Idle && result.control.destination < kRegisters,
                file_address(result.control.destination, target), result.lanes.t});
    signs_.step({reader == Op::AddIfNegative && beat.control.first, beat.last_position},
                {writer == Op::Halve || writer == Op::AddIfNegative || writer == Op::Clear, target,
                 result.control.negative});
  }

  Ram<kWindowsPerWord * kMaxWindowBits, S::kCapacity, kDistance> exponents_;
  Ram<4 * kW, S::kCapacity, kDistance> ring_;
  File file_;
  Ram<1, S::kCapacity, kDistance, Storage::Lut> signs_;

  // A beat waits here while its exponent word is read, its row is chosen, its address is formed, and its
  // operands are read and registered.
  Lane<Beat, kLookupClocks + 1 + kT> beats_;
  Lane<ExponentWord, kLookupClocks + 1> inputs_;
  Delay<Register, kT> row_;
  Delay<FileAddress, kT> address_;
  Delay<RingWord, kT> word_;
  Delay<Limb, kT> source_;
  Delay<bool, kT> negative_;
};

}  // namespace batch
}  // namespace modmill
