// The interleaved kernel's parameters, and what follows from them.
#pragma once

#include <cstdint>

#include "common/job.hpp"
#include "common/math.hpp"

namespace modmill {
namespace interleaved {

enum class Mode : std::uint8_t { Constant, Retry };

struct Params {
  int operand_bits;
  Mode mode;
  int window;
};

constexpr int kWordBits = 32;

constexpr int register_words(const Params& params) {
  return larger(ceil_div(params.operand_bits, kWordBits), 2);
}

// At least one, so that x^0 passes through a product and is reduced even modulo 1.
constexpr Word ladder_steps(const Request& request) { return larger<Word>(request.exponent_bits, 1); }

enum SettingIndex : std::uint8_t { kOperandWords, kOperandBits, kLadderSteps };

// A key record is the modulus's length in bits, the modulus and, for a power, the exponent at the build's
// width.
constexpr int key_words(const Params& params, Operation operation, int words) {
  return 1 + words + (operation == Operation::PowMod ? register_words(params) : 0);
}

constexpr Plan plan(const Params& params, const Request& request) {
  const bool wipe = request.operation == Operation::Wipe;
  const bool power = request.operation == Operation::PowMod;
  if (!wipe && !power && request.operation != Operation::MulMod) return refusal(Status::UnsupportedOperation);
  if (!wipe && !fits(request, params.operand_bits)) return refusal(Status::UnsupportedWidth);
  const int bits = wipe ? 1 : static_cast<int>(request.operand_bits);
  const int words = ceil_div(bits, kWordBits);

  Plan plan;
  plan.key_words = key_words(params, request.operation, words);
  plan.limb_bits = kWordBits;
  plan.operand_limbs = plan.result_limbs = words;
  plan.products = power ? 2 * ladder_steps(request) : 1;
  plan.settings[kOperandWords] = words;
  plan.settings[kOperandBits] = bits;
  plan.settings[kLadderSteps] = power ? ladder_steps(request) : 0;
  return plan;
}

}  // namespace interleaved
}  // namespace modmill
