// The words in which program.hpp is written. Most instructions are one sum of products, which every channel
// computes modulo its own m_i: a term a clock, and a reduction at the end.
#pragma once

#include <cstdint>

#include "rns/plan.hpp"

namespace modmill {
namespace rns {

// A channel's left-hand operands. Each holds a residue, and the quotient of the reduction that made it.
enum class Register : std::uint8_t { X, W, Omega, Px, Py, None };

// Where a term's left operand comes from.
enum class Feed : std::uint8_t {
  // The same in all channels:
  Zero,
  One,
  InputLimb,
  OutputLimb,
  Gamma,  // the reduction factor of the last sweep; two other terms must come between them
  // From a register:
  Residue,
  Quotient,
  Sweep,  // its residue in every channel, one a clock
};

struct Factor {
  Feed feed = Feed::Zero;
  Register from = Register::X;
};

struct Term {
  Factor left;
  Row right = Row::PowerZero;
};

constexpr int kMaxTerms = 7;

struct Sum {
  Term terms[kMaxTerms] = {};
  std::uint8_t last = 0;
};

constexpr Sum operator*(Factor left, Row right) {
  Sum sum;
  sum.terms[0] = Term{left, right};
  return sum;
}

constexpr Sum operator+(Sum sum, const Sum& product) {
  sum.terms[++sum.last] = product.terms[0];
  return sum;
}

constexpr Factor residue(Register from) { return {Feed::Residue, from}; }
constexpr Factor quotient(Register from) { return {Feed::Quotient, from}; }
constexpr Factor every_channel(Register from) { return {Feed::Sweep, from}; }
constexpr Factor broadcast(Feed feed) { return {feed, Register::X}; }

// What the two operand lanes do beside an instruction.
enum class Duty : std::uint8_t {
  None,
  StartSums,    // start p_x and p_y, for the two operands of the first term
  CollectSums,  // reduce them into Px and Py, in time for the second term after the sweep
  ExtractLimb,  // sweep the first term's left operand past the limb channel, and wait for that
};

enum class Memory : std::uint8_t { None, Deltas, Weights, Modulus, Exponent, Inverses, Constants, InputLimb };

enum class Kind : std::uint8_t { Compute, Load, Clear, NextDigit, Emit };

struct Instruction {
  Kind kind = Kind::Compute;
  Memory memory = Memory::None;
  Sum sum;
  Register to_register = Register::X;
  Row to_row = Row::PowerZero;
  Duty duty = Duty::None;
  std::uint8_t overlap = 0;  // terms of the next instruction that need not wait for this result

  constexpr Instruction with(Duty beside) const {
    Instruction changed = *this;
    changed.duty = beside;
    return changed;
  }
  constexpr Instruction overlapping(std::uint8_t terms) const {
    Instruction changed = *this;
    changed.overlap = terms;
    return changed;
  }
};

constexpr Instruction let(Row to, const Sum& sum) {
  Instruction instruction;
  instruction.sum = sum;
  instruction.to_register = Register::None;
  instruction.to_row = to;
  return instruction;
}

// X is kept on both sides, so that it can be squared.
constexpr Instruction let(Register to, const Sum& sum) {
  Instruction instruction = let(to == Register::X ? Row::X : Row::None, sum);
  instruction.to_register = to;
  return instruction;
}

constexpr Instruction command(Kind kind, Memory memory = Memory::None) {
  Instruction instruction;
  instruction.kind = kind;
  instruction.memory = memory;
  return instruction;
}

constexpr Instruction load(Memory memory) { return command(Kind::Load, memory); }
constexpr Instruction next_digit() { return command(Kind::NextDigit); }
constexpr Instruction emit_result() { return command(Kind::Emit); }

}  // namespace rns
}  // namespace modmill
