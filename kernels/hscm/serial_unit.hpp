// What one side does outside the PE array, a word a clock: moves, sums, the divider and the ladder's check.
#pragma once

#include <ap_int.h>

#include "hscm/divider.hpp"
#include "hscm/instruction.hpp"
#include "hscm/signals.hpp"

namespace modmill {
namespace hscm {

template <class Build>
class SerialUnit {
  using S = Signals<Build>;
  using Digit = typename S::Digit;

 public:
  Digit result() const { return result_; }
  bool found_fault() const { return S::kLadder && fault_; }

  // `chosen`: this side is among the instruction's.
  void step(const typename S::Control& control, bool chosen, Digit a, Digit b, Digit input) {
#pragma HLS INLINE
    const Instruction& instruction = control.instruction;
    if (control.restart) {
      carry_ = false;
      fault_ = false;
      compared_nonzero_ = false;
    } else if (control.first) {
      if (instruction.op == Op::Truncate) divider_.clear();
      if (instruction.op == Op::Add && !instruction.continues) carry_ = false;
      if (instruction.op == Op::Subtract && !instruction.continues) carry_ = true;
    } else if (control.operands_valid) {
      result_ = operate(instruction.op, a, b, input);
      if (S::kLadder && chosen) check(instruction.op, a, b);
    }
  }

 private:
  Digit operate(Op op, Digit a, Digit b, Digit input) {
#pragma HLS INLINE
    const Digit addend = op == Op::Subtract ? Digit(~b) : b;
    const ap_uint<S::kBits + 1> sum = a + addend + ap_uint<1>(carry_);
    switch (op) {
      case Op::Load:
        return input;
      case Op::Store:
        return a;
      case Op::Copy:
        return b;
      case Op::Add:
      case Op::Subtract:
        carry_ = sum[S::kBits];
        return sum;
      case Op::PickIfNoBorrow:
        return carry_ ? b : a;
      case Op::Truncate:
        divider_.truncate(a, b);
        return 0;
      case Op::Divide:
        divider_.divide();
        return 0;
      case Op::Quotient:
        return divider_.take_word();
      default:
        return 0;
    }
  }

  void check(Op op, Digit a, Digit b) {
#pragma HLS INLINE
    if (op == Op::ExpectEqual && a != b) fault_ = true;
    if (op == Op::ExpectEqual && a != 0) compared_nonzero_ = true;
    if (op == Op::ExpectZeroIfTheyWere && a != 0 && !compared_nonzero_) fault_ = true;
  }

  Divider<S::kBits> divider_;
  Digit result_ = 0;
  bool carry_ = false;  // after a subtraction, that it did not borrow
  bool compared_nonzero_ = false;
  bool fault_ = false;
};

}  // namespace hscm
}  // namespace modmill
