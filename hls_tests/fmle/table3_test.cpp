// Every row of the paper's Table 3 multiplies and exponentiates, and those of Table 4 beat its clock counts.
#include <gmpxx.h>
#include <gtest/gtest.h>

#include <iostream>

#include "fmle/harness.hpp"

namespace modmill::fmle::test {
namespace {

// From its first read to its last write, as scheduled alone.
template <class S>
int general_product_clocks() {
  Scheduler<S> code;
  code.begin(Operation::MulMod);
  const int first = code.listing.size;
  Program<S>::general_product(code);
  code.finish();
  int clocks = 0;
  for (int i = first; i < code.listing.size; ++i) clocks += code.listing.lines[i].instruction.clocks;
  return clocks;
}

// Prints the clock counts that docs/fmle.md quotes, and returns that of one step of an exponentiation.
template <class ChosenBuild>
long check_against_gmp() {
  constexpr Params kParams = ChosenBuild::params();
  constexpr int kBits = kParams.operand_bits;
  constexpr int kLong = 96;
  constexpr int kShort = 17;
  gmp_randclass random(gmp_randinit_mt);
  Harness<ChosenBuild> core;
  long step = 0;
  long public_power = 0;
  for (const mpz_class& near : {mpz_class(power_of_two(kBits) - 1), mpz_class(random.get_z_bits(kBits))}) {
    const mpz_class n = usable_modulus(kParams, near);
    const mpz_class x = random.get_z_range(n);
    const mpz_class e = random.get_z_bits(kLong);
    for (const mpz_class& y :
         {mpz_class(0), mpz_class(1), mpz_class(n - 1), mpz_class(random.get_z_range(n))}) {
      EXPECT_TRUE(core.multiply(x, y, n).result == x * y % n);
      EXPECT_TRUE(core.multiply(y, y, n).result == y * y % n);
    }
    EXPECT_TRUE(core.power(n, 3, 2, n).result == 0);
    const Outcome longer = core.power(x, e, kLong, n);
    const Outcome shorter = core.power(n - 2, 65537, kShort, n);
    EXPECT_TRUE(longer.result == power_mod(x, e, n));
    EXPECT_TRUE(shorter.result == power_mod(n - 2, 65537, n));
    step = (longer.clocks - shorter.clocks) / (kLong - kShort);
    public_power = shorter.clocks;
  }
  std::cout << "clocks: " << step << " a step, " << general_product_clocks<Shape<ChosenBuild>>()
            << " a general product, " << public_power << " for e = 65537\n";
  return step;
}

// The rows share out the schedules and the bounds.
constexpr Schedule kR2l = Schedule::RightToLeft;
template <int Bits, Points Length, Schedule Order>
using ThreeN = Build<Bits, Length, Order, AllAtOnce::Auto, Bound::ThreeN>;

TEST(Table3, Bits1024Points32) { check_against_gmp<Build<1024, Points::Of32, kR2l>>(); }
TEST(Table3, Bits1024Points64) { EXPECT_LT(check_against_gmp<Build<1024>>(), 822); }
TEST(Table3, Bits2048Points64) { EXPECT_LT(check_against_gmp<Build<2048>>(), 849); }
TEST(Table3, Bits2048Points128) { check_against_gmp<Build<2048, Points::Of128>>(); }
TEST(Table3, Bits3072Points64) { EXPECT_LT(check_against_gmp<Build<3072>>(), 1266); }
TEST(Table3, Bits3072Points128) { check_against_gmp<ThreeN<3072, Points::Of128, kR2l>>(); }
TEST(Table3, Bits4096Points64) { check_against_gmp<ThreeN<4096, Points::Of64, Schedule::Ladder>>(); }
TEST(Table3, Bits4096Points128) { EXPECT_LT(check_against_gmp<Build<4096>>(), 1632); }
TEST(Table3, Bits7680Points64) { EXPECT_LT(check_against_gmp<Build<7680>>(), 1274); }

}  // namespace
}  // namespace modmill::fmle::test
