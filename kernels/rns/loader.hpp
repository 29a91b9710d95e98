// Fills one memory from the input, a word a clock in the order that plan.hpp gives, or clears it.
#pragma once

#include <ap_int.h>

#include "common/job.hpp"
#include "rns/instruction.hpp"
#include "rns/orders.hpp"
#include "rns/shape.hpp"

namespace modmill {
namespace rns {

template <class S>
class Loader {
  using Index = typename S::LoadIndex;

 public:
  void reset() { running_ = false; }

  bool busy() const { return running_; }
  bool wants_input() const { return running_ && !clearing_; }

  // Its value stays until the next load, and is thus also the register of Feed::InputLimb.
  Store<S> store() const { return store_; }

  void step(bool start, const Instruction& instruction, Index digits, Word input) {
#pragma HLS INLINE
    store_.memory = Memory::None;
    if (running_) take(clearing_ ? 0 : input);
    if (start) begin(instruction.memory, instruction.kind == Kind::Clear, digits);
  }

 private:
  static Index last_index(Memory memory, Index digits) {
#pragma HLS INLINE
    if (memory == Memory::Weights || memory == Memory::Inverses) return +S::kChannels;
    if (memory == Memory::Modulus) return S::kLimbs - 1;
    if (memory == Memory::Exponent) return digits - 1;
    if (memory == Memory::Constants) return S::kRows - 1;
    return 0;
  }

  void begin(Memory memory, bool clear, Index digits) {
#pragma HLS INLINE
    const bool table = memory == Memory::Inverses || memory == Memory::Constants;
    running_ = true;
    clearing_ = clear;
    memory_ = memory;
    in_units_ = table || memory == Memory::Deltas;
    two_words_ = table && !clear && S::kValueWords == 2;
    second_word_ = false;
    // The rows before the constants hold powers of a secret, so they are cleared too.
    first_index_ = memory == Memory::Constants && !clear ? kFirstConstant : 0;
    last_index_ = last_index(memory, digits);
    index_ = first_index_;
    unit_ = 0;
    slot_ = 0;
  }

  void take(Word word) {
#pragma HLS INLINE
    const ap_uint<64> low = word;
    const ap_uint<32> before = store_.value;
    store_.value = second_word_ ? ap_uint<64>(low << 32 | before) : ap_uint<64>(low);
    second_word_ = two_words_ && !second_word_;
    if (second_word_) return;
    store_.memory = memory_;
    store_.every_unit = clearing_;
    store_.unit = unit_;
    store_.slot = slot_;
    store_.index = index_;
    advance();
  }

  void advance() {
#pragma HLS INLINE
    if (in_units_ && !clearing_ && unit_ != S::kUnits - 1) {
      ++unit_;
      return;
    }
    unit_ = 0;
    if (index_ != last_index_) {
      ++index_;
      return;
    }
    index_ = first_index_;
    running_ = in_units_ && slot_ != S::kSlots - 1;
    ++slot_;
  }

  bool running_ = false;
  bool clearing_ = false;
  bool in_units_ = false;  // each unit has this memory, with a bank for each slot
  bool two_words_ = false;
  bool second_word_ = false;
  Memory memory_ = Memory::None;
  Index first_index_ = 0;
  Index last_index_ = 0;
  Index index_ = 0;
  typename S::Unit unit_ = 0;
  typename S::Slot slot_ = 0;
  Store<S> store_;
};

}  // namespace rns
}  // namespace modmill
