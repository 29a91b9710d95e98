// Turns instructions into addresses and strobes for both sides. No operand or key reaches it.
//
// A Montgomery product follows another with no gap: its first pass reads the words of the last result as they
// arrive. Any other instruction waits until all that went before can be read.
#pragma once

#include <ap_int.h>

#include "common/job.hpp"
#include "hscm/instruction.hpp"
#include "hscm/signals.hpp"

namespace modmill {
namespace hscm {

template <class Build>
class Controller {
  using S = Signals<Build>;
  using Count = typename S::Count;

 public:
  struct Settings {
    Count words;
    Count last_word;
    Count last_phase;
    Count last_pass;
    Count fifo_clocks;
  };

  void reset() {
    busy_ = false;
    in_flight_ = 0;
    writing_ = false;
    draining_ = false;
    settling_ = 0;
  }

  Instruction instruction() const { return instruction_; }
  bool operands_valid() const { return in_flight_[S::kTiming]; }
  bool serial_result_valid() const { return in_flight_[S::kTiming + 1]; }
  // Products do not count: their results are neither output nor conditions.
  bool idle() const { return (!busy_ || uses_array(instruction_.op)) && in_flight_ == 0; }
  Word trace() const {
    return static_cast<Word>(phase_) << 3 | (busy_ ? 4 : 0) | (writing_ ? 2 : 0) | (strobe_ ? 1 : 0);
  }

  bool accepts(Op next) const {
#pragma HLS INLINE
    if (busy_)
      return next == Op::Montgomery && instruction_.op == Op::Montgomery && pass_ends_ && last_pass();
    return in_flight_ == 0 && !writing_ && settling_ == 0;
  }

  // Returns this clock's signals. `take` begins `next` on the next clock.
  typename S::Control step(const Settings& settings, bool restart, bool take, const Instruction& next) {
#pragma HLS INLINE
    const bool product = busy_ && uses_array(instruction_.op);
    const bool montgomery = instruction_.op == Op::Montgomery;
    const bool at_last_digit = product && phase_ == kLastDigitPhase;
    const bool opens = montgomery ? at_last_digit && last_pass() : first_;
    const typename S::Control control = {instruction_,
                                         restart,
                                         take,
                                         next.from,
                                         first_,
                                         {busy_ && a_word_ < settings.words, a_word_},
                                         {busy_ && b_word_ < settings.words, b_word_},
                                         product && phase_ == 0,
                                         product && recirculates_,
                                         draining_,
                                         fifo_clocks_,
                                         operands_valid(),
                                         opens,
                                         write_from_array_,
                                         {writing_ && strobe_, write_word_},
                                         write_to_,
                                         write_tabulates_,
                                         write_entry_};

    const bool write_ends = advance_write(settings, restart, opens);
    collect(product, at_last_digit, write_ends);
    in_flight_ = (in_flight_ << 1) | ap_uint<1>(busy_ && !product);
    if (busy_) advance_read();
    first_ = take;
    if (take) begin(settings, next);
    return control;
  }

 private:
  // When the multiplier holds the low digit of its first PE, and of the last but one.
  static constexpr int kFirstDigitPhase = S::sum_phase(0) + S::kTiming;
  static constexpr int kLastDigitPhase = S::sum_phase(S::kPes - 1) - 1;

  bool last_pass() const { return passes_left_ == 0; }

  static Count last_phase_of(const Settings& settings, const Instruction& instruction) {
#pragma HLS INLINE
    if (uses_array(instruction.op)) return settings.last_phase;
    if (instruction.op == Op::Truncate) return settings.words + 1;
    if (instruction.op == Op::Divide) return S::kQuotientBits - 1;
    if (instruction.op == Op::Report) return 0;
    return instruction.to == kExponent ? Count(S::kExponentWords - 1) : settings.last_word;
  }

  void begin(const Settings& settings, const Instruction& next) {
#pragma HLS INLINE
    instruction_ = next;
    busy_ = true;
    phase_ = 0;
    last_phase_ = last_phase_of(settings, next);
    pass_ends_ = next.op == Op::Report || (next.to == kExponent && S::kExponentWords == 1);
    passes_left_ = uses_array(next.op) ? settings.last_pass : Count(0);
    recirculates_ = false;
    fifo_clocks_ = settings.fifo_clocks;
    a_word_ = b_word_ = next.op == Op::Truncate ? settings.last_word : Count(0);
  }

  // Every pass reads all of A, and the next digit of B for each PE.
  void advance_read() {
#pragma HLS INLINE
    const Count stride = instruction_.op == Op::Truncate ? Count(-1) : Count(1);
    const bool next_pe = phase_ < S::kPes * S::kPeClocks && (S::kTiming == 0 || phase_[0]);
    if (next_pe || !uses_array(instruction_.op)) b_word_ += stride;
    if (pass_ends_) {
      busy_ = !last_pass();
      --passes_left_;
      recirculates_ = true;
      pass_ends_ = false;
      phase_ = 0;
      a_word_ = 0;
    } else {
      ++phase_;
      pass_ends_ = phase_ == last_phase_;
      a_word_ += stride;
    }
  }

  // Marks the clocks after which a result word is ready. A Montgomery product is the last low digit and then
  // the last PE's sum. A plain product is every low digit of every pass, and then that sum (figure 6).
  void collect(bool product, bool at_last_digit, bool write_ends) {
#pragma HLS INLINE
    const bool plain = product && instruction_.op == Op::Multiply;
    const bool low_digit = plain && phase_ >= kFirstDigitPhase && phase_ <= kLastDigitPhase &&
                           (S::kTiming == 0 || phase_[0] == (kFirstDigitPhase % 2 != 0));
    const bool drain_starts = at_last_digit && (plain || last_pass());
    strobe_ = operands_valid() || low_digit || drain_starts || draining_;
    draining_ = drain_starts || (draining_ && !write_ends && !(plain && !last_pass()));
  }

  // Returns whether the destination is full after this clock.
  bool advance_write(const Settings& settings, bool restart, bool opens) {
#pragma HLS INLINE
    if (writing_) {
      settling_ = S::kDistance - 1;
    } else if (settling_ != 0) {
      --settling_;
    }
    if (writing_ && strobe_) {
      const bool register_full = write_word_ == settings.last_word;
      write_word_ = register_full ? Count(0) : Count(write_word_ + 1);
      if (register_full) {
        writing_ = write_continues_;
        write_continues_ = false;
        write_to_ = static_cast<Register>(write_to_ + 1);
        if (write_tabulates_) ++write_entry_;
      }
    }
    const bool ends = !writing_;
    if (restart) write_entry_ = 0;
    if (opens) {
      writing_ = instruction_.to <= kScaledModulus;
      write_word_ = 0;
      write_to_ = instruction_.to;
      write_continues_ = instruction_.op == Op::Multiply;
      write_tabulates_ = instruction_.tabulates;
      write_from_array_ = uses_array(instruction_.op);
    }
    return ends;
  }

  Instruction instruction_;
  bool busy_ = false;
  bool first_ = false;
  Count phase_ = 0;
  Count last_phase_ = 0;
  bool pass_ends_ = false;
  Count passes_left_ = 0;
  bool recirculates_ = false;
  Count fifo_clocks_ = 0;  // a copy, since the FIFO runs even while the settings are undefined
  Count a_word_ = 0;
  Count b_word_ = 0;
  ap_uint<S::kTiming + 2> in_flight_ = 0;  // a serial word being read, as an operand, as a result

  bool draining_ = false;
  bool strobe_ = false;
  bool writing_ = false;
  Count write_word_ = 0;
  Register write_to_ = kNowhere;
  bool write_continues_ = false;  // into the next register
  bool write_tabulates_ = false;
  bool write_from_array_ = false;
  typename S::Entry write_entry_ = 0;
  ap_uint<bits_for(S::kDistance)> settling_ = 0;  // until the last word written may be read
};

}  // namespace hscm
}  // namespace modmill
