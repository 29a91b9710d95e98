// The widths of one build, and the signals by which the controller drives both sides.
#pragma once

#include <ap_int.h>

#include "common/math.hpp"
#include "hscm/instruction.hpp"
#include "hscm/plan.hpp"

namespace modmill {
namespace hscm {

template <class Build>
struct Signals {
  static constexpr int kBits = Build::params().word_bits;
  static constexpr int kPes = Build::params().pes;
  static constexpr int kTiming = Build::params().timing;
  static constexpr int kPeClocks = pe_clocks(Build::params());
  static constexpr int kDistance = ram_distance(Build::params());
  static constexpr bool kSkips = Build::params().schedule == Schedule::Skip;
  static constexpr bool kLadder = Build::params().schedule == Schedule::Ladder;
  static constexpr int kWindowBits = window_bits(Build::params());
  static constexpr int kTableEntries = table_entries(Build::params());
  static constexpr int kExponentWords = exponent_words(Build::params());

  static constexpr Shape widest() { return shape_for(Build::params(), Build::params().operand_bits); }
  static constexpr int kMostWords = widest().words;

  // An instruction's clocks are its phases. Word j is addressed in phase j, and is an operand this much
  // later.
  static constexpr int kOperandPhase = 1 + kTiming;
  // When the first word of a partial sum leaves a PE.
  static constexpr int sum_phase(int pe) { return kOperandPhase + pe * kPeClocks + 5 * kTiming; }

  static constexpr int kQuotientBits = 2 * kBits;  // of the final reduction (eq. 10)

  using Digit = ap_uint<kBits>;
  using Entry = ap_uint<bits_for(kTableEntries - 1)>;
  // Holds any phase, pass or word index. Counting down past zero gives an index beyond every number.
  using Count = ap_uint<bits_for(
      larger(larger(widest().pass_clocks, kMostWords + kPes + 2), larger(kExponentWords + 0, 2 * kBits)))>;

  struct Access {
    bool enable;
    Count word;
  };

  struct Control {
    Instruction instruction;
    bool restart;  // between groups
    bool taking;   // the next instruction begins on the next clock
    From next_from;
    bool first;  // the instruction's first clock
    // Reading:
    Access a;  // and N
    Access b;
    // The multiplier:
    bool pass_starts;
    bool recirculates;  // this is not the first pass
    bool draining;      // the result comes from the last PE
    Count fifo_clocks;
    // The word-serial unit and the divider:
    bool operands_valid;
    // Writing, which for a Montgomery product runs on into the next instruction:
    bool write_opens;
    bool write_from_array;
    Access write;
    Register write_to;
    bool write_tabulates;
    Entry write_entry;
  };
};

}  // namespace hscm
}  // namespace modmill
