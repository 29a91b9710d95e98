// The fips kernel's parameters, and what follows from them. Operands are s words of 32 bits; R = 2^(32 s).
#pragma once

#include <cstdint>

#include "common/job.hpp"
#include "common/math.hpp"

namespace modmill {
namespace fips {

enum class Schedule : std::uint8_t { Ladder, LeftToRight };

struct Params {
  int operand_bits;
  int multipliers;
  int jobs;
  Schedule schedule;
  int timing;
};

constexpr int kWordBits = 32;

// s. The scan needs a column between the first and the middle one, so it is at least 2.
constexpr int words_for(int bits) { return larger(ceil_div(bits, kWordBits), 2); }

enum SettingIndex : std::uint8_t { kLastWord, kExponentBits };

// A key record is N, n0', R^2 mod N and, for a power, the exponent at the build's full width.
constexpr int key_words(const Params& params, Operation operation, int words) {
  return 2 * words + 1 + (operation == Operation::PowMod ? words_for(params.operand_bits) : 0);
}

// Entry takes two products and exit one. Left to right, the count holds for an exponent with half its bits
// set.
constexpr Word power_products(const Params& params, Word exponent_bits) {
  return 3 + exponent_bits + (params.schedule == Schedule::Ladder ? exponent_bits : exponent_bits / 2);
}

constexpr Plan plan(const Params& params, const Request& request) {
  const bool wipe = request.operation == Operation::Wipe;
  if (request.operation == Operation::RsaCrt) return refusal(Status::UnsupportedOperation);
  if (!wipe && !fits(request, params.operand_bits)) return refusal(Status::UnsupportedWidth);
  const int words = words_for(wipe ? params.operand_bits : static_cast<int>(request.operand_bits));

  Plan plan;
  plan.group_jobs = params.jobs;
  plan.key_words = key_words(params, request.operation, words);
  plan.limb_bits = kWordBits;
  plan.operand_limbs = plan.result_limbs = words;
  plan.products = request.operation == Operation::PowMod ? power_products(params, request.exponent_bits) : 2;
  plan.settings[kLastWord] = words - 1;
  plan.settings[kExponentBits] = request.exponent_bits;
  return plan;
}

}  // namespace fips
}  // namespace modmill
