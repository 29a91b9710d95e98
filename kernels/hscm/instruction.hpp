// The instruction set. The core has two sides, P and Q, each with a multiplier and registers of its own, and
// both carry out every instruction in step. A register holds one number.
#pragma once

#include <cstdint>

namespace modmill {
namespace hscm {

enum class Op : std::uint8_t {
  // On the PE array:
  Montgomery,  // to = a b / R mod M (Algorithm 3)
  Multiply,    // to, and the register after it = a b (Algorithm 4)
  // In the word-serial unit:
  Load,
  Store,
  Clear,
  Copy,
  Add,
  Subtract,
  PickIfNoBorrow,  // to = a if the last subtraction borrowed, else b
  // In the divider (Appendix B):
  Truncate,
  Divide,
  Quotient,
  // In the ladder's check:
  ExpectEqual,
  ExpectZeroIfTheyWere,
  Report,
};

enum Register : std::uint8_t {
  kX,     // the running power
  kBase,  // C, in the Montgomery domain
  kLow,   // a number of double length
  kHigh,
  kSpareLow,  // another
  kSpareHigh,
  kOut1,  // the ladder's results
  kOut2,
  // The key:
  kModulus,
  kOne,         // R mod M
  kEntry,       // R^2 mod M
  kUpperEntry,  // 2^n R^2 mod M, for the upper half of a ciphertext
  kExit,        // 1; under CRT, the inverse of the other prime
  kPublicLow,   // pq
  kPublicHigh,
  kRegisters,
  // Destinations only:
  kScaledModulus = kRegisters,  // N = (mu M + 1) / 2^(2k)
  kExponent,                    // not in RAM, and only for Load and Clear
  kNowhere,
};

// A set of sides, a bit for each.
enum Sides : std::uint8_t { kNeitherSide, kSideP, kSideQ, kBothSides };

// Where operand b comes from.
enum class From : std::uint8_t {
  OwnSide,
  OtherSide,
  SideP,
  SideQ,
  // Each of these takes the exponent one step on:
  Window,   // the table entry that the exponent selects
  LadderP,  // side P for a 0 in P's exponent, else side Q; both work modulo P's modulus
  LadderQ,
};

struct Instruction {
  Op op = Op::Clear;
  Register to = kNowhere;
  Register a = kX;
  Register b = kX;
  From from = From::OwnSide;
  Sides sides = kBothSides;  // that keep the result, or send it
  bool tabulates = false;    // the result is also the table's next entry
  bool continues = false;    // the carry comes from the instruction before

  constexpr Instruction on(Sides chosen) const {
    Instruction changed = *this;
    changed.sides = chosen;
    return changed;
  }
  constexpr Instruction b_from(From source) const {
    Instruction changed = *this;
    changed.from = source;
    return changed;
  }
  constexpr Instruction tabulated() const {
    Instruction changed = *this;
    changed.tabulates = true;
    return changed;
  }
  constexpr Instruction with_carry() const {
    Instruction changed = *this;
    changed.continues = true;
    return changed;
  }
};

constexpr bool uses_array(Op op) { return op == Op::Montgomery || op == Op::Multiply; }

constexpr Instruction montgomery(Register to, Register a, Register b) { return {Op::Montgomery, to, a, b}; }
constexpr Instruction multiply(Register to, Register a, Register b) { return {Op::Multiply, to, a, b}; }
constexpr Instruction load(Register to) { return {Op::Load, to}; }
constexpr Instruction store(Register a) { return {Op::Store, kNowhere, a}; }
constexpr Instruction clear(Register to) { return {Op::Clear, to}; }
constexpr Instruction copy(Register to, Register b) { return {Op::Copy, to, kX, b}; }
constexpr Instruction add(Register to, Register a, Register b) { return {Op::Add, to, a, b}; }
constexpr Instruction subtract(Register to, Register a, Register b) { return {Op::Subtract, to, a, b}; }
constexpr Instruction replace_if_no_borrow(Register a, Register b) { return {Op::PickIfNoBorrow, a, a, b}; }
constexpr Instruction truncate(Register x, Register y) { return {Op::Truncate, kNowhere, x, y}; }
constexpr Instruction divide() { return {Op::Divide}; }
constexpr Instruction quotient(Register to) { return {Op::Quotient, to}; }
constexpr Instruction expect_equal(Register a, Register b) { return {Op::ExpectEqual, kNowhere, a, b}; }
constexpr Instruction expect_zero_if_they_were(Register a) { return {Op::ExpectZeroIfTheyWere, kNowhere, a}; }
constexpr Instruction report() { return {Op::Report}; }

}  // namespace hscm
}  // namespace modmill
