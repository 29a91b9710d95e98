// The fmle kernel's build parameters, and the layout of its jobs.
//
//   key record, PowMod:  exponent words | n | n' | r1 | r2 | r0      (Algorithm 5, lines 1 to 3)
//   key record, MulMod:  n | n' | r^3 mod n | that times n' mod r
//
// The exponent's bits come in the order in which the schedule reads them, 32 to a word, low bit first. Every
// number has l bits, whatever the request's width.
#pragma once

#include <cstdint>

#include "common/job.hpp"
#include "common/math.hpp"
#include "fmle/parameters.hpp"

namespace modmill {
namespace fmle {

enum class Schedule : std::uint8_t { Ladder, RightToLeft };
enum class Points : std::uint8_t { Auto, Of16, Of32, Of64, Of128, Of256 };
enum class AllAtOnce : std::uint8_t { Auto, No, Yes };

// kernel.json describes these.
struct Params {
  int operand_bits;
  Schedule schedule;
  int interleave;
  Points points;
  int ring_bits;
  AllAtOnce all_at_once;
  Bound bound;
  int timing;
};

enum SettingName : std::uint8_t { kExponentBits, kExponentWords };

constexpr int kExponentWordBits = 32;

constexpr ParameterSet parameter_set(const Params& params) {
  const int stages = kFewestStages + static_cast<int>(params.points) - static_cast<int>(Points::Of16);
  ParameterSet set = params.points == Points::Auto ? recommended_set(params.operand_bits, params.bound)
                                                   : eligible_set(params.operand_bits, stages, params.bound);
  if (params.ring_bits != 0) set.ring_bits = params.ring_bits;
  return set;
}

// Numbers move a pair of digits at a time, as two or more whole limbs.
constexpr int stream_limb_bits(const ParameterSet& set) {
  int bits = smaller(set.digit_bits, 32);
  while (2 * set.digit_bits % bits != 0) --bits;
  return bits;
}

// All that a plan needs of a build, so that a top function does not synthesize the parameter selection.
struct Format {
  Word operand_bits;
  Word jobs;
  Word limb_bits;
  Word limbs;
};

constexpr Format format(const Params& params) {
  const ParameterSet set = parameter_set(params);
  const int limb_bits = stream_limb_bits(set);
  return {static_cast<Word>(params.operand_bits), static_cast<Word>(params.interleave),
          static_cast<Word>(limb_bits), static_cast<Word>(set.length() / limb_bits)};
}

constexpr Plan plan(const Format& format, const Request& request) {
  Plan chosen;
  if (request.operation == Operation::Wipe) return chosen;
  const bool power = request.operation == Operation::PowMod;
  if (!power && request.operation != Operation::MulMod) return refusal(Status::UnsupportedOperation);
  if (!fits(request, static_cast<int>(format.operand_bits))) return refusal(Status::UnsupportedWidth);
  const Word exponent_words = ceil_div<Word>(request.exponent_bits, kExponentWordBits);
  chosen.group_jobs = format.jobs;
  chosen.key_words = power ? exponent_words + 5 * format.limbs : 4 * format.limbs;
  chosen.limb_bits = format.limb_bits;
  chosen.operand_limbs = format.limbs;
  chosen.result_limbs = format.limbs;
  chosen.products = power ? request.exponent_bits + 2 : 3;  // equation 26
  chosen.settings[kExponentBits] = request.exponent_bits;
  chosen.settings[kExponentWords] = exponent_words;
  return chosen;
}

constexpr Plan plan(const Params& params, const Request& request) { return plan(format(params), request); }

}  // namespace fmle
}  // namespace modmill
