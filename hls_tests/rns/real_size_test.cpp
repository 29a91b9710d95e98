// The paper's six parameter sets and some folded builds: whole exponentiations against GMP, and cycle counts.
#include <gmpxx.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "architectures/architecture.hpp"
#include "devices/simulation.hpp"
#include "fixed_build.hpp"
#include "rns/core.hpp"
#include "suite/oracle.hpp"

namespace modmill::rns {
namespace {

using suite::power_mod;
using suite::power_of_two;

BigNumber to_big_number(const mpz_class& x) {
  std::vector<std::uint8_t> bytes(static_cast<std::size_t>(suite::bit_length(x) + 7) / 8);
  mpz_export(bytes.data(), nullptr, 1, 1, 0, 0, x.get_mpz_t());
  return BigNumber::from_bytes(bytes.data(), bytes.size());
}

struct Kernel {
  Params params;
  const char* (*run)(ModmillRun&);
};

template <class Build>
Kernel kernel() {
  return {Build::params(), simulation::run_batch<Core<Build>, Core<Build>>};
}

struct Cost {
  std::uint64_t cycles;
  Word products;
};

// Checks one exponentiation, in the fixed base or in a random one.
Cost check_power(const Kernel& kernel, int bases, const mpz_class& x, const mpz_class& e,
                 const mpz_class& n) {
  const Params& params = kernel.params;
  const auto architecture = modmill::make_architecture("rns", {{"operand_bits", params.operand_bits},
                                                               {"r", params.r},
                                                               {"fold", params.fold},
                                                               {"delta_bits", params.delta_bits},
                                                               {"timing", params.timing},
                                                               {"bases", bases}});
  const Request request = {Operation::PowMod, static_cast<Word>(params.operand_bits),
                           static_cast<Word>(suite::bit_length(e))};
  const Plan plan = architecture->plan(request);
  SecretWords batch = {
      kJobFormat, 1, static_cast<Word>(request.operation), request.operand_bits, request.exponent_bits, 1, 1};
  const SecretWords record = architecture->key_record(request, {to_big_number(n), to_big_number(e)});
  batch.insert(batch.end(), record.begin(), record.end());
  batch.push_back(0);
  to_big_number(x).append_limbs(batch, limbs(params), kLimbBits);

  SecretWords results(result_words(plan, 1));
  ModmillRun run = {};
  run.batch = batch.data();
  run.batch_size = static_cast<Word>(batch.size());
  run.results = results.data();
  run.results_size = static_cast<Word>(results.size());
  EXPECT_STREQ(kernel.run(run), nullptr);

  SecretWords expected = {static_cast<Word>(Status::Ok), static_cast<Word>(Status::Ok)};
  to_big_number(power_mod(x, e, n)).append_limbs(expected, limbs(params), kLimbBits);
  EXPECT_TRUE(results == expected) << x << " ^ " << e << " mod " << n;
  return {run.cycles, plan.products};
}

// Returns the cycles of one product, from two exponent lengths that have the same window.
std::uint64_t check_build(const Kernel& kernel) {
  const int bits = kernel.params.operand_bits;
  gmp_randclass random(gmp_randinit_mt);
  const mpz_class largest = power_of_two(bits) - 1;
  const mpz_class n = random.get_z_bits(bits) | power_of_two(bits - 1) | 1;
  const int whole = kernel.params.fold == 1 ? bits : 330;
  check_power(kernel, 2, random.get_z_range(n), random.get_z_bits(whole), n);
  check_power(kernel, 2, largest - 2, 65537, largest - 1);  // an even modulus
  check_power(kernel, 1, largest, 3, 2);                    // an operand far above its modulus
  const Cost shorter = check_power(kernel, 1, largest - 1, 0xFF, largest);
  const Cost longer = check_power(kernel, 1, largest - 1, 0xFFFF, largest);
  return (longer.cycles - shorter.cycles) / (longer.products - shorter.products);
}

void check_against_paper(const Kernel& kernel, std::uint64_t cycles, std::uint64_t papers_cycles) {
  EXPECT_EQ(check_build(kernel), cycles);
  EXPECT_LE(4 * cycles, 5 * papers_cycles);
}

TEST(PaperSizes, Channels24Operands1024) { check_against_paper(kernel<FixedBuild<1024, 24>>(), 88, 75); }
TEST(PaperSizes, Channels32Operands1024) { check_against_paper(kernel<FixedBuild<1024, 32>>(), 72, 64); }
TEST(PaperSizes, Channels64Operands1024) { check_against_paper(kernel<FixedBuild<1024, 64>>(), 59, 48); }
TEST(PaperSizes, Channels24Operands2048) { check_against_paper(kernel<FixedBuild<2048, 24>>(), 131, 118); }
TEST(PaperSizes, Channels32Operands2048) { check_against_paper(kernel<FixedBuild<2048, 32>>(), 104, 96); }
TEST(PaperSizes, Channels64Operands2048) { check_against_paper(kernel<FixedBuild<2048, 64>>(), 75, 64); }

TEST(ForVitis, WaitsInPlaceOfTimingRegisters) {
  EXPECT_EQ(check_build(kernel<FixedBuild<1024, 32, 1, 11, 0>>()), 111U);
}

// F slots of k channels take 3L + F (k + 8) - 5 cycles.
TEST(Folded, FourChannelsAUnit) { EXPECT_EQ(check_build(kernel<FixedBuild<2048, 32, 4>>()), 335U); }

// 1020 bits fill 32 channels exactly, and the long deltas shrink M: the least room that a base may have.
TEST(Folded, OneUnitWithLongDeltasAndNoTimingRegisters) {
  check_build(kernel<FixedBuild<1020, 32, 32, 17, 0>>());
}

// Three rows of tiles, the last of one bit, and constants that fill part of a second word.
TEST(OtherWidths, Channels34) { check_build(kernel<FixedBuild<512, 34>>()); }

}  // namespace
}  // namespace modmill::rns
