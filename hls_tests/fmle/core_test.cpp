// What is particular to the fmle core: its operation counts, its schedules and its awkward inputs.
#include <gmpxx.h>
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>

#include "fmle/harness.hpp"

namespace modmill::fmle::test {
namespace {

constexpr int kBits = 96;
using Ladder = Build<kBits>;
using RightToLeft = Build<kBits, Points::Auto, Schedule::RightToLeft, AllAtOnce::No>;

const mpz_class kModulus = usable_modulus(Ladder::params(), power_of_two(kBits) - 1);

// Algorithm 5's lines 4 and 5, which Table 2 leaves out as precomputation.
constexpr int kKeyTransforms = 4;

// Table 2 assumes that half of the exponent's tau bits are set.
constexpr int kTau = 32;
const mpz_class kHalfSet = 0xC35A96E1;

TEST(Table2, ExponentiationFromRightToLeft) {
  const Outcome outcome = Harness<RightToLeft>().power(5, kHalfSet, kTau, kModulus);
  EXPECT_TRUE(outcome.result == power_mod(5, kHalfSet, kModulus));
  EXPECT_EQ(outcome.transforms - kKeyTransforms, 9.5 * kTau + 10);
  EXPECT_EQ(outcome.pointwise_passes, 5.5 * kTau + 6);
  EXPECT_EQ(outcome.long_additions, 4.5 * kTau + 6);
}

TEST(Table2, SquaringAndCommonMultiplicandProduct) {
  Harness<RightToLeft> core;
  const Outcome neither = core.power(5, 0, 0, kModulus);
  const Outcome square = core.power(5, 0, 1, kModulus);
  const Outcome both = core.power(5, 1, 1, kModulus);
  EXPECT_EQ(square.transforms - neither.transforms, 7);
  EXPECT_EQ(square.pointwise_passes - neither.pointwise_passes, 4);
  EXPECT_EQ(square.long_additions - neither.long_additions, 3);
  EXPECT_EQ(both.transforms - square.transforms, 5);
  EXPECT_EQ(both.pointwise_passes - square.pointwise_passes, 3);
  EXPECT_EQ(both.long_additions - square.long_additions, 3);
}

// A modular product is a general FMLM and two conversions; a zero-bit exponentiation is the conversions.
template <class ChosenBuild>
void expect_general_product(int transforms) {
  Harness<ChosenBuild> core;
  const Outcome conversions = core.power(5, 0, 0, kModulus);
  const Outcome product = core.multiply(5, 7, kModulus);
  EXPECT_TRUE(product.result == 35);
  EXPECT_EQ(product.transforms - conversions.transforms, transforms);
  EXPECT_EQ(product.pointwise_passes - conversions.pointwise_passes, 4);
  EXPECT_EQ(product.long_additions - conversions.long_additions, 3);
}

TEST(Table2, GeneralProduct) { expect_general_product<RightToLeft>(9); }
TEST(Table2, GeneralProductAllAtOnce) { expect_general_product<Ladder>(7); }

TEST(Table2, AllAtOnceUnderThe3nBound) {
  using Relaxed = Build<kBits, Points::Auto, Schedule::RightToLeft, AllAtOnce::Yes, Bound::ThreeN>;
  const Outcome outcome = Harness<Relaxed>().power(5, kHalfSet, kTau, kModulus);
  EXPECT_TRUE(outcome.result == power_mod(5, kHalfSet, kModulus));
  EXPECT_EQ(outcome.transforms - kKeyTransforms, 7.5 * kTau + 10);
  EXPECT_EQ(outcome.pointwise_passes, 6 * kTau + 6);  // Table 2 counts 3 for PE B, but equation 22 makes it 4
  EXPECT_EQ(outcome.long_additions, 1.5 * kTau + 4);  // one a product, and two for the last m
}

TEST(Schedules, TheLadderDoesTheSameWorkForEveryExponent) {
  const Outcome zeros = Harness<Ladder>().power(5, 0, kTau, kModulus);
  EXPECT_EQ(zeros.transforms - kKeyTransforms, 2 * 5 * kTau + 10);
  EXPECT_EQ(Harness<Ladder>().power(7, kHalfSet, kTau, kModulus).trace, zeros.trace);
}

TEST(Schedules, RightToLeftShowsTheExponentInItsActivityButNotItsClocks) {
  const Outcome zeros = Harness<RightToLeft>().power(5, 0, kTau, kModulus);
  const Outcome mixed = Harness<RightToLeft>().power(5, kHalfSet, kTau, kModulus);
  EXPECT_EQ(mixed.clocks, zeros.clocks);
  EXPECT_NE(mixed.trace, zeros.trace);
}

TEST(AwkwardInputs, ZeroAndMultiplesOfTheModulusGiveZero) {
  Harness<Ladder> core;
  const mpz_class p = usable_modulus(Ladder::params(), power_of_two(45));
  const mpz_class n = p * p;
  EXPECT_TRUE(core.multiply(0, 0, n).result == 0);
  EXPECT_TRUE(core.multiply(n - 1, 0, n).result == 0);
  EXPECT_TRUE(core.multiply(p, 3 * p, n).result == 0);
  for (const mpz_class& base : {mpz_class(0), p, n, mpz_class(7 * n)}) {
    EXPECT_TRUE(core.power(base, 5, 3, n).result == 0) << base.get_str();
    EXPECT_TRUE(core.power(base, 0, 3, n).result == 1) << base.get_str();
  }
}

TEST(AwkwardInputs, AFactorOfHIsHarmless) {
  const mpz_class n = 65537 * usable_modulus(Ladder::params(), power_of_two(70));
  ASSERT_TRUE(gcd(n, mpz_class(power_of_two(parameter_set(Ladder::params()).length()) + 1)) == 65537);
  EXPECT_TRUE(Harness<Ladder>().power(n - 2, kHalfSet, kTau, n).result == power_mod(n - 2, kHalfSet, n));
}

TEST(AwkwardInputs, EverySmallOddModulusIsRightOrRefused) {
  Harness<Ladder> core;
  const mpz_class r = power_of_two(parameter_set(Ladder::params()).length()) - 1;
  for (mpz_class n = 3; n < 300; n += 2) {
    try {
      EXPECT_TRUE(core.power(n - 2, 5, 3, n).result == power_mod(n - 2, 5, n)) << n.get_str();
    } catch (const std::invalid_argument& refusal) {
      EXPECT_TRUE(gcd(n, r) != 1) << n.get_str();
      EXPECT_NE(std::string(refusal.what()).find("shares a factor with 2^112 - 1"), std::string::npos);
    }
  }
  EXPECT_THROW(core.multiply(1, 1, 14), std::invalid_argument);
}

}  // namespace
}  // namespace modmill::fmle::test
