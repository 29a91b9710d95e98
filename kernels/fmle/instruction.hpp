// The instructions of the fmle core. Each works on a whole vector, and keeps one unit busy for a fixed time.
#pragma once

#include <cstdint>

namespace modmill {
namespace fmle {

// A number in a PE, as s digits.
enum class Number : std::uint8_t {
  X,         // the PE's running value: y in PE A, t in PE B
  Y,         // the second factor of a general product
  Quotient,  // a, then m
  Modulus,
};
constexpr int kNumbers = 4;

// A transform's result in a PE. A hat marks a negacyclic one.
enum class Spectrum : std::uint8_t { X, XHat, Quotient, Coefficients };
constexpr int kSpectra = 4;

// The multiplicands, which both PEs read at once from the shared RAM.
enum class Shared : std::uint8_t {
  NPrime,
  NHat,
  R2,
  R1Hat,
  Y,     // forwarded from a PE: CT(y), or CT(a) in the right-to-left schedule
  YHat,  // forwarded from a PE
  One,   // NCT(1), which needs no storage
  None,
};
constexpr int kSharedSlots = 8;

// Cyclic is modulo r, negacyclic modulo h. A PE holds one pointwise product of each kind.
enum class Wrap : std::uint8_t { Cyclic, Negacyclic };
constexpr int kWraps = 2;

enum class Pes : std::uint8_t { A, B, Both, AAndBIfBitSet };

enum class Op : std::uint8_t {
  Wait,
  // The FFT operator:
  Forward,  // spectrum, and shared = CT or NCT of number
  Inverse,  // Spectrum::Coefficients = ICT or INCT of the product, not yet weighted
  // The multiply-adder:
  Multiply,       // product = spectrum . shared
  MultiplyAgain,  // product = product . shared
  MultiplyAdd,    // product = product + spectrum . shared
  // The reducer, from Spectrum::Coefficients:
  ReduceCarrySave,  // Number::Quotient = their sum, congruent modulo r and below 2r (section 4.2)
  ReduceExactly,    // Number::Quotient = their sum modulo r (equations 29 and 30)
  ReduceAndHalve,   // Number::X = (h - g) / 2, for their sum g modulo h (equation 33)
  // The port:
  Load,     // number = the next words of the input
  Clear,    // number = 0
  Compare,  // notes whether Number::X is the modulus
  Emit,     // sends Number::X, or 0 if it is the modulus
  // The exponent store:
  Rewind,
  LoadExponentWord,
  ClearExponentWord,
  NextBit,
};

constexpr bool is_transform(Op op) { return op == Op::Forward || op == Op::Inverse; }
constexpr bool is_multiply(Op op) { return op >= Op::Multiply && op <= Op::MultiplyAdd; }
constexpr bool is_reduce(Op op) { return op >= Op::ReduceCarrySave && op <= Op::ReduceAndHalve; }
constexpr bool is_transfer(Op op) { return op >= Op::Load && op <= Op::Emit; }

struct Instruction {
  Op op = Op::Wait;
  Pes pes = Pes::A;
  Wrap wrap = Wrap::Cyclic;
  Number number = Number::X;
  Spectrum spectrum = Spectrum::X;
  Shared shared = Shared::None;
  // The scheduler fills these in.
  std::uint8_t job = 0;
  std::uint16_t clocks = 0;  // until the next instruction may start
};

constexpr Instruction plain(Op op, Pes pes = Pes::A, Number number = Number::X) {
  return {op, pes, Wrap::Cyclic, number};
}
constexpr Instruction load(Pes pes, Number number) { return plain(Op::Load, pes, number); }

constexpr Instruction ct(Pes pes, Number from, Spectrum to, Shared also = Shared::None) {
  return {Op::Forward, pes, Wrap::Cyclic, from, to, also};
}
constexpr Instruction nct(Pes pes, Number from, Spectrum to, Shared also = Shared::None) {
  return {Op::Forward, pes, Wrap::Negacyclic, from, to, also};
}
constexpr Instruction ict(Pes pes) {
  return {Op::Inverse, pes, Wrap::Cyclic, Number::X, Spectrum::Coefficients};
}
constexpr Instruction inct(Pes pes) {
  return {Op::Inverse, pes, Wrap::Negacyclic, Number::X, Spectrum::Coefficients};
}

constexpr Instruction multiply(Pes pes, Wrap wrap, Spectrum left, Shared right) {
  return {Op::Multiply, pes, wrap, Number::X, left, right};
}
constexpr Instruction multiply_again(Pes pes, Wrap wrap, Shared right) {
  return {Op::MultiplyAgain, pes, wrap, Number::X, Spectrum::X, right};
}
constexpr Instruction multiply_add(Pes pes, Wrap wrap, Spectrum left, Shared right) {
  return {Op::MultiplyAdd, pes, wrap, Number::X, left, right};
}

constexpr Instruction reduce(Op how, Pes pes) {
  return plain(how, pes, how == Op::ReduceAndHalve ? Number::X : Number::Quotient);
}

}  // namespace fmle
}  // namespace modmill
