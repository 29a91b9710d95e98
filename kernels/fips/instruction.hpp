// The instructions of the fips core. A product acts on all jobs at once; a transfer, on the current job.
#pragma once

#include <cstdint>

namespace modmill {
namespace fips {

enum Register : std::uint8_t {
  kR0,
  kR1,
  kRBit,      // R0 or R1, as the job's exponent bit is 0 or 1
  kRNotBit,   // the other one
  kConstant,  // a left operand only
  kModulus,   // N; loading it starts a job, and only then may R0 and R1 be loaded
  kInverse,   // n0', one word
  kScratch,   // the paper's M: the quotient words m_i, then the unreduced result
  kExponent,
};

enum class Field : std::uint8_t { Prime, Binary };

// The paper's inputs to Algorithm 4: target = left right / R mod N.
struct Product {
  Register target;
  Register left;
  Register right;
  Field field;
  bool equal;        // left and right are the same, so the squaring shortcut applies
  bool only_if_bit;  // a job whose exponent bit is 0 keeps its old target
};

enum class Op : std::uint8_t { Idle, Load, SetOne, Clear, Store, NextJob, NextBit, Multiply };

struct Instruction {
  Op op;
  Product operands;  // a transfer uses `target` alone
};

constexpr Instruction transfer(Op op, Register target) {
  return {op, {target, kR0, kR0, Field::Prime, false, false}};
}

constexpr Instruction load(Register target) { return transfer(Op::Load, target); }
constexpr Instruction set_one(Register target) { return transfer(Op::SetOne, target); }
constexpr Instruction clear(Register target) { return transfer(Op::Clear, target); }
constexpr Instruction store_r0() { return transfer(Op::Store, kR0); }
constexpr Instruction next_job() { return transfer(Op::NextJob, kR0); }
constexpr Instruction next_bit() { return transfer(Op::NextBit, kR0); }

constexpr Instruction multiply(Register target, Register left, Register right, Field field = Field::Prime) {
  return {Op::Multiply, {target, left, right, field, false, false}};
}
constexpr Instruction multiply_if_bit(Register target, Register left, Register right) {
  return {Op::Multiply, {target, left, right, Field::Prime, false, true}};
}
constexpr Instruction square(Register target) {
  return {Op::Multiply, {target, target, target, Field::Prime, true, false}};
}

// The sequencer's only condition: some job's exponent bit is 1.
constexpr int kAnyBitSet = 0;

}  // namespace fips
}  // namespace modmill
