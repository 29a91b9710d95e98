// The batch core's instruction set. An instruction acts on every slot of the ring, each of which has an
// accumulator, a modulus m, an exponent and a file of registers.
#pragma once

#include <cstdint>

#include "batch/plan.hpp"

namespace modmill {
namespace batch {

enum class Op : std::uint8_t {
  Idle,
  Load,           // destination = the next number on the input stream; one job at a time
  Fetch,          // acc = source
  SetModulus,     // m = source
  Multiply,       // acc = acc source / R mod m; the only instruction that takes more than one pass
  Add,            // acc += source; m is lost
  Halve,          // acc = acc / 2 mod m, by subtracting m from an odd acc
  AddIfNegative,  // acc += m if acc was negative two passes ago
  Wait,
  Emit,   // send acc, which must not be negative, to the output stream
  Clear,  // acc = m = exponent = 0
};

// The first 32 registers are the window table. Until it is built, its upper entries hold what is needed only
// on the way in.
enum Register : std::uint8_t {
  kOne = 0,  // R mod n
  kBase = 1,
  kScaledModulus,  // n' n, which is -1 mod 2^D
  kEntryFactor,    // takes the operand into Montgomery form; under CRT, the half in this slot
  kPartnerFactor,  // the same for the half of the ciphertext in the partner slot
  kOperand,
  kSecondOperand,
  kScratch,
  kSecondScratch,
  kExitFactor = 1 << kMaxWindowBits,  // leaves Montgomery form; under CRT it also weighs the result mod p
  kPartnerExitFactor,                 // weighs the result mod q
  kWideScaledModulus,
  kModulus,
  kRegisters,
  // Not registers, but usable in their place:
  kNowhere = 60,
  kAccumulator = kNowhere,  // as a source
  kExponent,                // as the destination of a Load
  kWindowEntry,             // as a source: the table entry that the exponent's next window selects
  kNextEntry,               // as a destination: the one after the last stored
};

struct Instruction {
  Op op = Op::Idle;
  Register source = kAccumulator;
  Register destination = kNowhere;
  bool paired = false;    // Load: the job has two slots
  bool wide = false;      // the two slots of a job are one number
  bool partner = false;   // read the source from the job's other slot
  bool extend = false;    // read zeros in the job's upper slot
  bool ends_job = false;  // Load: the next one is for the next job

  constexpr Instruction into(Register target) const {
    Instruction changed = *this;
    changed.destination = target;
    return changed;
  }
  constexpr Instruction in_pairs() const {
    Instruction changed = *this;
    changed.paired = true;
    return changed;
  }
  constexpr Instruction widened(bool on = true) const {
    Instruction changed = *this;
    changed.wide = on;
    return changed;
  }
  constexpr Instruction of_partner() const {
    Instruction changed = *this;
    changed.partner = true;
    return changed;
  }
  constexpr Instruction extended() const {
    Instruction changed = *this;
    changed.wide = changed.extend = true;
    return changed;
  }
  constexpr Instruction ending_job() const {
    Instruction changed = *this;
    changed.ends_job = true;
    return changed;
  }
};

constexpr Instruction load(Register target) { return {Op::Load, kAccumulator, target}; }
constexpr Instruction fetch(Register source) { return {Op::Fetch, source}; }
constexpr Instruction set_modulus(Register source) { return {Op::SetModulus, source}; }
constexpr Instruction multiply(Register source) { return {Op::Multiply, source}; }
constexpr Instruction square() { return multiply(kAccumulator); }
constexpr Instruction add(Register source) { return {Op::Add, source}; }
constexpr Instruction halve() { return {Op::Halve}; }
constexpr Instruction add_if_negative() { return {Op::AddIfNegative}; }
constexpr Instruction wait() { return {Op::Wait}; }
constexpr Instruction emit() { return {Op::Emit}; }
constexpr Instruction clear(Register target) { return {Op::Clear, kAccumulator, target}; }

}  // namespace batch
}  // namespace modmill
