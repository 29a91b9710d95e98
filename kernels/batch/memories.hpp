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
    const Lookup lookup = look_up_window(issued_.pass({beat, input}));
    const Addressed wanted =
        addressed_.pass({lookup, file_address(lookup.beat.source, lookup.beat.source_position)});
    const Operands operands = collect(reading_.pass(wanted.lookup));
    access(wanted, result);
    return read_.pass(operands);
  }

 private:
  // The next pass reads a position a ring's length after this pass did, and the write comes loop_clocks
  // after the read. The program keeps every other dependence at least that far apart.
  static constexpr int kDistance = ring_limbs(Build::params()) - loop_clocks(Build::params());
  static constexpr Storage kFileStorage =
      Build::params().table == Table::Uram ? Storage::Ultra : Storage::Block;

  using File = Ram<kW, kRegisters * S::kCapacity, kDistance, kFileStorage>;
  using RingWord = ap_uint<4 * kW>;
  using ExponentWord = ap_uint<kWindowsPerWord * kMaxWindowBits>;

  struct Lookup {
    Beat beat;
    ExponentWord input;
  };
  struct Addressed {
    Lookup lookup;
    typename File::Address address;
  };

  static typename File::Address file_address(Register row, typename S::Position position) {
#pragma HLS INLINE
    return ap_uint<bits_for(kRegisters - 1)>(row) * S::kCapacity + position;
  }

  // Replaces kWindowEntry by the table entry that it stands for. This is the exponent's only use.
  Lookup look_up_window(const Lookup& asked) {
#pragma HLS INLINE
    Lookup answered = awaiting_window_.pass(asked);
    const ExponentWord word = exponents_.data();
    ap_uint<kMaxWindowBits> window = 0;
  pick_window:
    for (int field = 0; field < kWindowsPerWord; ++field) {
#pragma HLS UNROLL
      if (answered.beat.window_field == field) window = word >> (field * kMaxWindowBits);
    }
    if (answered.beat.source == kWindowEntry)
      answered.beat.source = static_cast<Register>(static_cast<int>(window));

    const typename S::Control& control = asked.beat.control;
    const bool clearing = control.op == Op::Clear;
    const bool loading = control.op == Op::Load && control.destination == kExponent;
    exponents_.step({control.op != Op::Idle && asked.beat.source == kWindowEntry, asked.beat.window_word},
                    {loading || clearing, control.position, clearing ? ExponentWord(0) : asked.input});
    return looked_up_.pass(answered);
  }

  Operands collect(const Lookup& lookup) const {
#pragma HLS INLINE
    const RingWord word = ring_.data();
    Operands operands = {lookup.beat, {word, word >> kW, word >> 2 * kW, word >> 3 * kW}, file_.data()};
    operands.beat.control.negative = signs_.data() != 0;
    if (lookup.beat.control.op == Op::Load) operands.source = lookup.input;
    return operands;
  }

  void access(const Addressed& wanted, const Result& result) {
#pragma HLS INLINE
    using Bits = typename S::Bits;
    const Beat& beat = wanted.lookup.beat;
    const Op reader = beat.control.op;
    const Op writer = result.control.op;
    const typename S::Position target = result.control.position;
    const RingWord word = RingWord(result.lanes.a) | RingWord(Bits(result.lanes.b)) << kW |
                          RingWord(Bits(result.lanes.m)) << 2 * kW | RingWord(Bits(result.lanes.t)) << 3 * kW;
    ring_.step({reader != Op::Idle && reader != Op::Load, beat.control.position},
               {writer != Op::Idle && writer != Op::Load, target, word});
    file_.step({reader != Op::Idle && beat.source < kRegisters && beat.first_pass, wanted.address},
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

  Delay<Lookup, kT> issued_;
  Delay<Lookup, 1> awaiting_window_;
  Delay<Lookup, kT> looked_up_;
  Delay<Addressed, kT> addressed_;
  Delay<Lookup, 1> reading_;
  Delay<Operands, kT> read_;
};

}  // namespace batch
}  // namespace modmill
