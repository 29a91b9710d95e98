// One of the core's two sides: a multiplier, a word-serial unit, and the memories that feed them.
#pragma once

#include <ap_int.h>

#include <cstdint>

#include "common/delay.hpp"
#include "common/ram.hpp"
#include "common/sequencer.hpp"
#include "hscm/exponent.hpp"
#include "hscm/multiplier.hpp"
#include "hscm/serial_unit.hpp"
#include "hscm/signals.hpp"

namespace modmill {
namespace hscm {

template <class Build>
class Side {
  using S = Signals<Build>;
  using Digit = typename S::Digit;
  using Control = typename S::Control;

 public:
  // What the other side may use of this one.
  struct Shared {
    Digit b;
    Digit n;
    bool exponent_bit;
  };

  Shared shared() const { return {b_registers_.data(), scaled_modulus_.data(), window_ != 0}; }
  Digit serial_result() const { return serial_.result(); }
  bool found_fault() const { return serial_.found_fault(); }
  bool has_steps_left() const { return S::kSkips && skipper_.has_steps_left(); }

  void step(Sides self, const Control& control, const Shared& other, Setting windows, Digit input) {
#pragma HLS INLINE
    const bool chosen = (control.instruction.sides & self) != 0;
    const Digit result = control.write.from_array ? multiplier_.output().word : serial_.result();
    const bool writes = control.write.enable && keeps_result_;
    const Digit a = a_.pass(a_is_live_ ? a_registers_.data() : Digit(0));
    const Digit n = n_.pass(pick(n_source_, scaled_modulus_.data(), other.n));
    const Digit b =
        b_.pass(b_source_ == Source::Table ? table_.data() : pick(b_source_, b_registers_.data(), other.b));

    multiplier_.step({control.array, a, n, b});
    serial_.step(control, chosen, a, b, input);
    access_memories(control, writes, result);
    choose_sources(self, control, other.exponent_bit);
    if (control.write_opens) keeps_result_ = chosen && !rests(control.instruction);
    scan_exponent(self, control, windows, chosen, input);
  }

 private:
  enum class Source : std::uint8_t { Zero, Own, Other, Table };

  // A memory of several numbers keeps their words j together, so that an address needs no arithmetic.
  static constexpr int kRegisterBits = bits_for(kRegisters - 1);
  static constexpr int kEntryBits = S::Entry::width;
  using Registers = Ram<S::kBits, S::kMostWords << kRegisterBits, S::kDistance>;
  using Table = Ram<S::kBits, S::kLadder ? 2 : S::kMostWords << kEntryBits, S::kDistance>;
  using Number = Ram<S::kBits, S::kMostWords, S::kDistance>;

  static typename Registers::Address register_address(typename S::Count word, Register number) {
#pragma HLS INLINE
    return (typename Registers::Address(word) << kRegisterBits) |
           ap_uint<kRegisterBits>(static_cast<int>(number));
  }

  static typename Table::Address table_address(typename S::Count word, typename S::Entry entry) {
#pragma HLS INLINE
    return (typename Table::Address(word) << kEntryBits) | entry;
  }

  static Digit pick(Source source, Digit own, Digit other) {
#pragma HLS INLINE
    if (source == Source::Own) return own;
    return source == Source::Other ? other : Digit(0);
  }

  static bool is_own_ladder(Sides self, From from) {
    return from == (self == kSideP ? From::LadderP : From::LadderQ);
  }

  bool rests(const Instruction& instruction) const {
    return S::kSkips && instruction.from == From::Window && skipper_.rests();
  }

  void access_memories(const Control& control, bool writes, Digit result) {
#pragma HLS INLINE
    const typename Registers::Write write = {writes && control.write.to < kRegisters,
                                             register_address(control.write.word, control.write.to), result};
    a_registers_.step({control.a.enable, register_address(control.a.word, control.instruction.a)}, write);
    b_registers_.step({control.b.enable, register_address(control.b.word, control.instruction.b)}, write);
    scaled_modulus_.step({control.a.enable, control.a.word},
                         {writes && control.write.to == kScaledModulus, control.write.word, result});
    if (S::kLadder) return;
    const typename S::Entry entry = S::kSkips ? skipper_.entry() : window_;
    table_.step(
        {control.b.enable, table_address(control.b.word, entry)},
        {writes && control.write.tabulates, table_address(control.write.word, control.write.entry), result});
  }

  // For the words that are being read. Beyond a number's end, and for N in a plain product, they are zeros.
  void choose_sources(Sides self, const Control& control, bool others_bit) {
#pragma HLS INLINE
    const From from = control.instruction.from;
    const bool ladder = S::kLadder && (from == From::LadderP || from == From::LadderQ);
    const bool guest = ladder && !is_own_ladder(self, from);
    const bool bit = guest ? others_bit : window_ != 0;
    const bool from_p = ladder ? !bit : from == From::SideP;
    const bool from_q = ladder ? bit : from == From::SideQ;
    const bool from_table = !S::kLadder && from == From::Window && (!S::kSkips || skipper_.multiplies());
    const bool from_other = from == From::OtherSide || (self == kSideP ? from_q : from_p);

    a_is_live_ = control.a.enable;
    n_source_ = guest ? Source::Other : Source::Own;
    if (!control.a.enable || control.instruction.op != Op::Montgomery) n_source_ = Source::Zero;
    b_source_ = from_table ? Source::Table : from_other ? Source::Other : Source::Own;
    if (!control.b.enable) b_source_ = Source::Zero;
  }

  // The exponent comes straight from the input, so that nothing read from RAM can reach the program's flow.
  void scan_exponent(Sides self, const Control& control, Setting windows, bool chosen, Digit input) {
#pragma HLS INLINE
    const bool load = chosen && control.operands_valid && control.instruction.to == kExponent;
    const Digit loaded = control.instruction.op == Op::Load ? input : Digit(0);
    const bool scans = control.taking && (S::kLadder ? is_own_ladder(self, control.next_from)
                                                     : control.next_from == From::Window);
    const typename Exponent<Build>::Window next = exponent_.next_window();
    exponent_.step(load, loaded, scans && (!S::kSkips || skipper_.needs_window()));
    if (control.restart) {
      window_ = 0;
      if (S::kSkips) skipper_.restart(windows);
    } else if (scans) {
      window_ = next;
      if (S::kSkips) skipper_.advance(next);
    }
  }

  Registers a_registers_;  // two copies give two read ports
  Registers b_registers_;
  Number scaled_modulus_;
  Table table_;
  bool keeps_result_ = false;

  bool a_is_live_ = false;
  Source n_source_ = Source::Zero;
  Source b_source_ = Source::Zero;
  Delay<Digit, S::kTiming> a_;
  Delay<Digit, S::kTiming> n_;
  Delay<Digit, S::kTiming> b_;

  Multiplier<Build> multiplier_;
  SerialUnit<Build> serial_;

  Exponent<Build> exponent_;
  typename Exponent<Build>::Window window_ = 0;
  ZeroSkipper<S::kWindowBits> skipper_;
};

}  // namespace hscm
}  // namespace modmill
