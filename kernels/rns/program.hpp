// The algorithm of Ahmadpour, Jaberipur and Lee, "Montgomery Modular Multiplication via Single-Base Residue
// Number Systems", and the exponentiation around it. docs/rns.md derives this form from their equation 15.
//
// Each let() is their "for i = 0 to k do par". plan.hpp defines the constants that Row names.
#pragma once

#include "common/listing.hpp"
#include "rns/instruction.hpp"
#include "rns/plan.hpp"

namespace modmill {
namespace rns {

using Code = Listing<Instruction, 96>;

// Algorithm 1: X <- X Y / M mod N. For X and Y below 2N, or below 2^operand_bits, the result is below 2N.
constexpr void multiply(Code& code, Row y) {
  const Factor x = residue(Register::X);
  const Factor w = residue(Register::W);

  // Step 1: w. Numbers are held as xi_x and xi_y already, so step 4 starts now for p_x and p_y.
  code(let(Register::W, x * y).with(Duty::StartSums));

  // Step 2: xi_omega and u.
  code(let(Register::Omega, w * Row::OmegaFactor).overlapping(2));
  const Sum u = w * Row::U;

  // Step 3: s, an exact division by m_i, is what the two reductions above took away.
  const Sum s_of_w = quotient(Register::W) * Row::One;
  const Sum s_of_omega = quotient(Register::Omega) * Row::MinusN;

  // Step 4: N p_omega, with N already in the table.
  const Sum n_sum_omega = every_channel(Register::Omega) * Row::Sweep;
  const Sum n_gamma_omega = broadcast(Feed::Gamma) * Row::MinusN;

  // Step 5, with the terms in the order in which they are ready.
  const Sum y_px = residue(Register::Px) * y;
  const Sum x_py = residue(Register::Py) * Row::X;
  code(let(Register::X, u + s_of_w + n_sum_omega + s_of_omega + y_px + x_py + n_gamma_omega)
           .with(Duty::CollectSums));
}

// X <- the next operand, by Horner's rule from the low limb up.
constexpr void convert_in(Code& code, int limbs) {
  const Factor x = residue(Register::X);
  code(let(Register::X, broadcast(Feed::Zero) * Row::One));
  code.repeat_fixed(limbs);
  code(load(Memory::InputLimb));
  code(let(Register::X, x * Row::Shift + broadcast(Feed::InputLimb) * Row::LimbIn));
  code.end();
  code(let(Register::X, x * Row::Unshift));
}

// limb <- X mod 2^kLimbBits, then X <- (X - limb) / 2^kLimbBits.
constexpr void extract_limb(Code& code) {
  const Factor x = residue(Register::X);
  code(let(Register::W, x * Row::Shift).with(Duty::ExtractLimb));
  code(let(Register::X, residue(Register::W) * Row::One + broadcast(Feed::OutputLimb) * Row::LimbOut));
}

// Sends X mod N, for X below 2N.
constexpr void convert_out(Code& code, int limbs) {
  code.repeat_fixed(limbs);
  extract_limb(code);
  code.end();
  code(emit_result());
}

// Fills the key's memories from the input (Kind::Load) or with zeros (Kind::Clear).
constexpr void fill_key(Code& code, Kind how, bool with_exponent) {
  code(command(how, Memory::Deltas));
  code(command(how, Memory::Weights));
  code(command(how, Memory::Modulus));
  if (with_exponent) code(command(how, Memory::Exponent));
  code(command(how, Memory::Inverses));
  code(command(how, Memory::Constants));
}

constexpr void mul_mod(Code& code, int limbs) {
  fill_key(code, Kind::Load, false);
  convert_in(code, limbs);
  multiply(code, Row::XiOfMSquare);
  code(let(Row::PowerOne, residue(Register::X) * Row::One));
  convert_in(code, limbs);
  multiply(code, Row::PowerOne);
  convert_out(code, limbs);
}

// Fixed windows: the same products for every exponent of a length.
constexpr void pow_mod(Code& code, int limbs) {
  const Sum copy_of_x = residue(Register::X) * Row::One;
  fill_key(code, Kind::Load, true);
  convert_in(code, limbs);
  multiply(code, Row::XiOfMSquare);

  code(let(Row::NextPower, broadcast(Feed::One) * Row::XiOfM));
  code(let(Row::NextPower, copy_of_x));
  code.repeat(kPowersAfterFirst);
  multiply(code, Row::PowerOne);
  code(let(Row::NextPower, copy_of_x));
  code.end();

  code(next_digit());
  code(let(Register::X, broadcast(Feed::One) * Row::Digit));
  code.repeat(kDigitsAfterFirst);
  code.repeat(kWindowBits);
  multiply(code, Row::X);
  code.end();
  code(next_digit());
  multiply(code, Row::Digit);
  code.end();

  multiply(code, Row::XiOfOne);
  convert_out(code, limbs);
}

// With the key's memories cleared, one pass through the algorithm takes zeros to every other register.
constexpr void wipe(Code& code) {
  fill_key(code, Kind::Clear, true);
  code(next_digit());
  code(let(Register::X, broadcast(Feed::Zero) * Row::One));
  multiply(code, Row::X);
  extract_limb(code);
}

template <int Limbs>
struct Program {
  static constexpr Code listing() {
    Code code;
    code.begin(Operation::MulMod);
    mul_mod(code, Limbs);
    code.finish();
    code.begin(Operation::PowMod);
    pow_mod(code, Limbs);
    code.finish();
    code.begin(Operation::Wipe);
    wipe(code);
    code.finish();
    return code;
  }
};

}  // namespace rns
}  // namespace modmill
