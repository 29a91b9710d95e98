// Runs jobs on one fmle core, clock by clock, with the host's constants and GMP numbers.
#pragma once

#include <gmpxx.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <vector>

#include "architectures/architecture.hpp"
#include "fmle/core.hpp"

namespace modmill::fmle::test {

template <int Bits, Points Length = Points::Auto, Schedule Order = Schedule::Ladder,
          AllAtOnce Form = AllAtOnce::Auto, Bound Range = Bound::TwoN, int Jobs = 1>
struct Build {
  static constexpr Word kId = 0;
  static constexpr Params params() { return {Bits, Order, Jobs, Length, 0, Form, Range, 1}; }
};

inline mpz_class power_of_two(int exponent) { return mpz_class(1) << static_cast<mp_bitcnt_t>(exponent); }

inline mpz_class power_mod(const mpz_class& base, const mpz_class& exponent, const mpz_class& modulus) {
  mpz_class power;
  mpz_powm(power.get_mpz_t(), base.get_mpz_t(), exponent.get_mpz_t(), modulus.get_mpz_t());
  return power;
}

inline BigNumber to_big_number(const mpz_class& x) {
  std::vector<std::uint8_t> bytes(mpz_sizeinbase(x.get_mpz_t(), 256));
  mpz_export(bytes.data(), nullptr, 1, 1, 0, 0, x.get_mpz_t());
  return BigNumber::from_bytes(bytes.data(), bytes.size());
}

inline std::unique_ptr<Architecture> architecture_for(const Params& params) {
  return modmill::make_architecture("fmle", {{"operand_bits", params.operand_bits},
                                             {"schedule", static_cast<int>(params.schedule)},
                                             {"interleave", params.interleave},
                                             {"points", static_cast<int>(params.points)},
                                             {"ring_bits", params.ring_bits},
                                             {"all_at_once", static_cast<int>(params.all_at_once)},
                                             {"bound", static_cast<int>(params.bound)},
                                             {"timing", params.timing}});
}

// The first modulus that the kernel takes, counting down from `from`.
inline mpz_class usable_modulus(const Params& params, const mpz_class& from) {
  const mpz_class r = power_of_two(parameter_set(params).length()) - 1;
  mpz_class n = from | 1;
  while (gcd(n, r) != 1) n -= 2;
  return n;
}

// What one job of a group cost. A PE's operations are counted when they start.
struct Outcome {
  mpz_class result;
  long clocks = 0;  // of the whole group
  int transforms = 0;
  int pointwise_passes = 0;
  int long_additions = 0;
  std::vector<Word> trace;
};

template <class ChosenBuild>
class Harness {
 public:
  static constexpr Params kParams = ChosenBuild::params();

  Outcome multiply(const mpz_class& x, const mpz_class& y, const mpz_class& n) {
    return run({Operation::MulMod, kParams.operand_bits, 0}, n, 0, {x, y});
  }
  Outcome power(const mpz_class& x, const mpz_class& e, Word exponent_bits, const mpz_class& n) {
    return run({Operation::PowMod, kParams.operand_bits, exponent_bits}, n, e, {x});
  }

 private:
  using Kernel = Core<ChosenBuild>;

  // Every job of the group is the same one.
  Outcome run(const Request& request, const mpz_class& n, const mpz_class& e,
              const std::vector<mpz_class>& operands) {
    const Plan plan = Kernel::plan(request);
    SecretWords job = architecture_->key_record(request, {to_big_number(n), to_big_number(e)});
    for (const mpz_class& operand : operands) {
      to_big_number(operand).append_limbs(job, static_cast<int>(plan.operand_limbs),
                                          static_cast<int>(plan.limb_bits));
    }
    std::vector<Word> input = {static_cast<Word>(request.operation)};
    input.insert(input.end(), std::begin(plan.settings), std::end(plan.settings));
    for (Word i = 0; i < plan.group_jobs; ++i) input.insert(input.end(), job.begin(), job.end());

    Outcome outcome;
    std::size_t read = 0;
    std::vector<Word> output;
    for (bool done = false; !done; ++outcome.clocks) {
      done = core_->done();
      count(core_->starting(), outcome);
      outcome.trace.push_back(core_->trace());
      if (core_->has_output()) output.push_back(core_->output());
      core_->step(core_->wants_input() ? input.at(read++) : 0);
    }
    if (read != input.size() || output.size() != std::size_t{plan.group_jobs} * plan.result_limbs) {
      throw std::logic_error("the core and its plan disagree");
    }
    for (Word i = 1; i <= plan.result_limbs; ++i) {
      outcome.result = outcome.result << plan.limb_bits | output[output.size() - i];
    }
    return outcome;
  }

  static void count(const typename Kernel::Start& start, Outcome& outcome) {
    const int pes = (start.on_a ? 1 : 0) + (start.on_b ? 1 : 0);
    if (is_transform(start.op)) outcome.transforms += pes;
    if (is_multiply(start.op)) outcome.pointwise_passes += pes;
    if (start.op == Op::ReduceExactly) outcome.long_additions += 2 * pes;
    if (start.op == Op::ReduceAndHalve) outcome.long_additions += pes;
  }

  std::unique_ptr<Architecture> architecture_ = architecture_for(kParams);
  std::unique_ptr<Kernel> core_ = std::make_unique<Kernel>();
};

}  // namespace modmill::fmle::test
