// The control of a result's way back to RAM. It is apart from the instruction that is running, because the
// words of a Montgomery product still arrive while the next has begun.
#pragma once

#include <ap_int.h>

#include <cstdint>

#include "hscm/instruction.hpp"
#include "hscm/signals.hpp"

namespace modmill {
namespace hscm {

// Steers the multiplexer of figure 6. It sweeps along the row with the start of a pass, for word 0 of each
// PE. In a last pass it stops at the PE that runs the last iteration, and drains the rest of the sum from it.
template <class Build>
class Collector {
  using S = Signals<Build>;
  using PeIndex = typename S::PeIndex;

 public:
  void reset() { state_ = State::Idle; }

  PeIndex pe() const { return pe_; }
  bool draining() const { return state_ == State::Drain; }
  bool has_word() const { return draining() || (state_ == State::Sweep && !pauses_); }

  // Word 0 leaves `first_pe` on the next clock.
  void start(PeIndex first_pe, bool last_pass) {
#pragma HLS INLINE
    state_ = State::Sweep;
    pe_ = first_pe;
    last_pass_ = last_pass;
    pauses_ = false;
  }

  void advance(PeIndex result_pe, bool words_wanted) {
#pragma HLS INLINE
    if (state_ != State::Sweep) {
      if (!words_wanted) state_ = State::Idle;
      return;
    }
    pauses_ = S::kPeClocks == 2 && !pauses_;
    if (pauses_) return;
    if (pe_ == S::kPes - 1) {
      state_ = State::Idle;
      return;
    }
    if (last_pass_ && pe_ == result_pe) state_ = State::Drain;
    ++pe_;
  }

 private:
  enum class State : std::uint8_t { Idle, Sweep, Drain };

  State state_ = State::Idle;
  PeIndex pe_ = 0;
  bool last_pass_ = false;
  bool pauses_ = false;
};

// Counts the words of a result into its register, or into two for a plain product.
template <class Build>
class Writer {
  using S = Signals<Build>;
  using Count = typename S::Count;

 public:
  void reset() {
    active_ = false;
    settling_ = 0;
  }

  bool active() const { return active_; }
  // Everything written so far may be read.
  bool settled() const { return !active_ && settling_ == 0; }

  // The first word may arrive a clock after `opens`. Returns this clock's write.
  typename S::Write step(bool restart, bool opens, const Instruction& instruction, Count last_word,
                         bool array_word, bool serial_word) {
#pragma HLS INLINE
    const bool enable = active_ && (from_array_ ? array_word : serial_word);
    const typename S::Write write = {enable, from_array_, to_, word_, tabulates_, entry_};
    if (active_) {
      settling_ = S::kDistance - 1;
    } else if (settling_ != 0) {
      --settling_;
    }
    if (enable) count_word(last_word);
    if (restart) entry_ = 0;
    if (opens) open(instruction);
    return write;
  }

 private:
  void open(const Instruction& instruction) {
#pragma HLS INLINE
    active_ = instruction.to <= kScaledModulus;
    from_array_ = uses_array(instruction.op);
    to_ = instruction.to;
    word_ = 0;
    continues_ = instruction.op == Op::Multiply;
    tabulates_ = instruction.tabulates;
  }

  void count_word(Count last_word) {
#pragma HLS INLINE
    if (word_ != last_word) {
      ++word_;
      return;
    }
    word_ = 0;
    active_ = continues_;
    continues_ = false;
    to_ = static_cast<Register>(to_ + 1);
    if (tabulates_) ++entry_;
  }

  bool active_ = false;
  bool from_array_ = false;
  Register to_ = kNowhere;
  Count word_ = 0;
  bool continues_ = false;  // into the next register
  bool tabulates_ = false;
  typename S::Entry entry_ = 0;
  ap_uint<bits_for(S::kDistance)> settling_ = 0;
};

}  // namespace hscm
}  // namespace modmill
