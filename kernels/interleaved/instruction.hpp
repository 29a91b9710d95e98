// The instructions of the interleaved core. Numbers enter and leave through the multiplier's X register,
// whose rotations align them.
#pragma once

#include <cstdint>

namespace modmill {
namespace interleaved {

enum Register : std::uint8_t {
  kR0,
  kR1,
  kRBit,     // R0 or R1, as the exponent bit is 0 or 1
  kRNotBit,  // the other one
  kModulus,  // a target of keep() only
};

enum Source : std::uint8_t { kInput, kOne, kZero };

// A rotation of X to the left: by z, the modulus's leading zeros, or by the rest of the register.
enum Direction : std::uint8_t { kAlign, kUnalign };

enum class Op : std::uint8_t {
  Idle,
  ReadLength,    // the modulus's length in bits
  ReadExponent,  // all of its register's words
  NextBit,       // decides what kRBit and kRNotBit name
  Receive,       // X = source
  RotateWords,   // a rotation's whole words
  RotateBits,    // and its remaining bits
  Keep,          // target = X
  Fetch,         // X = left
  Send,          // output X
  Multiply,      // target = left right mod M
};

struct Instruction {
  Op op;
  Register target;
  Register left;
  Register right;
  Source source;
  Direction direction;
};

constexpr Instruction reading(Op op, Source source) { return {op, kR0, kR0, kR0, source, kAlign}; }
constexpr Instruction rotating(Op op, Direction direction) { return {op, kR0, kR0, kR0, kZero, direction}; }
constexpr Instruction moving(Op op, Register target = kR0, Register left = kR0, Register right = kR0) {
  return {op, target, left, right, kZero, kAlign};
}

constexpr Instruction read_length(Source source) { return reading(Op::ReadLength, source); }
constexpr Instruction read_exponent(Source source) { return reading(Op::ReadExponent, source); }
constexpr Instruction receive(Source source) { return reading(Op::Receive, source); }
constexpr Instruction rotate_words(Direction direction) { return rotating(Op::RotateWords, direction); }
constexpr Instruction rotate_bits(Direction direction) { return rotating(Op::RotateBits, direction); }
constexpr Instruction next_bit() { return moving(Op::NextBit); }
constexpr Instruction keep(Register target) { return moving(Op::Keep, target); }
constexpr Instruction fetch(Register name) { return moving(Op::Fetch, kR0, name); }
constexpr Instruction send() { return moving(Op::Send); }
constexpr Instruction multiply(Register target, Register left, Register right) {
  return moving(Op::Multiply, target, left, right);
}

}  // namespace interleaved
}  // namespace modmill
