// The toy kernel's parameters, and how it carries out a request. Every number has the build's full width.
#pragma once

#include <cstdint>

#include "common/job.hpp"
#include "common/math.hpp"

namespace modmill {
namespace toy {

struct Params {
  int operand_bits;
};

constexpr int kWordBits = 32;

constexpr int number_words(const Params& params) { return ceil_div(params.operand_bits, kWordBits); }

// At least one, so that x^0 passes through a product and is reduced even modulo 1.
constexpr Word ladder_steps(const Request& request) { return larger<Word>(request.exponent_bits, 1); }

enum SettingIndex : std::uint8_t { kLadderSteps };

// A key record is the modulus and, for a power, the exponent.
constexpr Plan plan(const Params& params, const Request& request) {
  if (request.operation == Operation::Wipe) return Plan();
  const bool power = request.operation == Operation::PowMod;
  if (!power && request.operation != Operation::MulMod) return refusal(Status::UnsupportedOperation);
  if (!fits(request, params.operand_bits)) return refusal(Status::UnsupportedWidth);

  Plan plan;
  plan.limb_bits = kWordBits;
  plan.operand_limbs = plan.result_limbs = number_words(params);
  plan.key_words = (power ? 2 : 1) * plan.operand_limbs;
  plan.products = power ? 2 * ladder_steps(request) : 1;
  plan.settings[kLadderSteps] = ladder_steps(request);
  return plan;
}

}  // namespace toy
}  // namespace modmill
