// What the batch core does for each operation. The order of the loads is the order of a key record.
#pragma once

#include "batch/instruction.hpp"
#include "batch/plan.hpp"
#include "common/listing.hpp"

namespace modmill {
namespace batch {

using Code = Listing<Instruction, 128>;

// acc = acc^exponent in Montgomery form, by fixed windows. acc is also in kBase.
constexpr void exponentiate(Code& run) {
  run.repeat(kTableProducts);
  run(multiply(kBase).into(kNextEntry));
  run.end();
  run(fetch(kWindowEntry));
  run.repeat(kWindowSteps);
  run.repeat(kWindowBits);
  run(square());
  run.end();
  run(multiply(kWindowEntry));
  run.end();
}

// Emits acc / 2^D mod n; the exit factors carry a 2^D to match. Products are only reduced modulo n' n, so
// |acc| < 1.02 * 2^(D-1) n. Halving D times leaves it between -1.51 n and 0.51 n.
constexpr void reduce_and_emit(Code& run, int digit_bits, bool wide) {
  run(set_modulus(kModulus).widened(wide));
  run.repeat_fixed(digit_bits);
  run(halve().widened(wide));
  run.end();
  run.repeat_fixed(2);
  run(wait().widened(wide));  // the sign is known at the last limb, and needed at the first
  run(add_if_negative().widened(wide));
  run.end();
  run(emit().widened(wide));
}

constexpr void multiply_mod(Code& run, int digit_bits) {
  run.begin(Operation::MulMod);
  run.repeat(kJobs);
  run(load(kScaledModulus));
  run(load(kEntryFactor));
  run(load(kModulus));
  run(load(kOperand));
  run(load(kSecondOperand).ending_job());
  run.end();
  run(set_modulus(kScaledModulus));
  run(fetch(kOperand));
  run(multiply(kEntryFactor));
  run(multiply(kSecondOperand));
  reduce_and_emit(run, digit_bits, false);
  run.finish();
}

constexpr void power_mod(Code& run, int digit_bits) {
  run.begin(Operation::PowMod);
  run.repeat(kJobs);
  run(load(kExponent));
  run(load(kScaledModulus));
  run(load(kOne));
  run(load(kEntryFactor));
  run(load(kExitFactor));
  run(load(kModulus));
  run(load(kOperand).ending_job());
  run.end();
  run(set_modulus(kScaledModulus));
  run(fetch(kOperand));
  run(multiply(kEntryFactor).into(kBase));
  exponentiate(run);
  run(multiply(kExitFactor));
  reduce_and_emit(run, digit_bits, false);
  run.finish();
}

// A job's lower slot works mod p and its upper slot mod q; then both together work mod pq.
constexpr void decrypt_crt(Code& run, int digit_bits) {
  run.begin(Operation::RsaCrt);
  run.repeat(kJobs);
  run(load(kExponent).in_pairs());
  run(load(kScaledModulus).in_pairs());
  run(load(kOne).in_pairs());
  run(load(kEntryFactor).in_pairs());
  run(load(kPartnerFactor).in_pairs());
  run(load(kExitFactor).in_pairs().widened());
  run(load(kPartnerExitFactor).in_pairs().widened());
  run(load(kWideScaledModulus).in_pairs().widened());
  run(load(kModulus).in_pairs().widened());
  run(load(kOperand).in_pairs().ending_job());
  run.end();

  // c R mod p and mod q, from the halves of c in the two slots.
  run(set_modulus(kScaledModulus));
  run(fetch(kOperand));
  run(multiply(kEntryFactor).into(kScratch));
  run(fetch(kOperand).of_partner());
  run(multiply(kPartnerFactor));
  run(add(kScratch).into(kBase));
  run(set_modulus(kScaledModulus));

  exponentiate(run);

  // m = m_p q (1/q mod p) + m_q p (1/p mod q) mod pq, which holds for any representatives of m_p and m_q.
  run(set_modulus(kWideScaledModulus).widened().into(kScratch));
  run(fetch(kScratch).extended());
  run(multiply(kExitFactor).widened().into(kSecondScratch));
  run(fetch(kScratch).of_partner().extended());
  run(multiply(kPartnerExitFactor).widened());
  run(add(kSecondScratch).widened());
  reduce_and_emit(run, digit_bits, true);
  run.finish();
}

constexpr void wipe(Code& run) {
  run.begin(Operation::Wipe);
  run(clear(kOne));
  run.repeat_fixed(kRegisters - 1);
  run(clear(kNextEntry));
  run.end();
  // These read every RAM, which clears its output register.
  run(fetch(kWindowEntry));
  run(add_if_negative());
  run.finish();
}

template <int DigitBits>
struct Program {
  static constexpr Code listing() {
    Code run;
    multiply_mod(run, DigitBits);
    power_mod(run, DigitBits);
    decrypt_crt(run, DigitBits);
    wipe(run);
    return run;
  }
};

}  // namespace batch
}  // namespace modmill
