// The parts of hscm whose corner cases whole operations seldom reach.
#include <gmpxx.h>
#include <gtest/gtest.h>

#include <string>

#include "hscm/divider.hpp"
#include "hscm/exponent.hpp"

namespace modmill::hscm {
namespace {

constexpr int kNumberWords = 9;

template <int Bits>
mpz_class approximate_quotient(const mpz_class& x, const mpz_class& y) {
  const auto word = [](const mpz_class& number, int index) {
    return index < 0 ? 0
                     : mpz_class((number >> (static_cast<mp_bitcnt_t>(index) * Bits)) % (1 << Bits)).get_ui();
  };
  Divider<Bits> divider;
  for (int i = kNumberWords - 1; i >= -2; --i) divider.truncate(word(x, i), word(y, i));
  for (int i = 0; i < 2 * Bits; ++i) divider.divide();
  const mpz_class low = divider.take_word().to_uint();
  const mpz_class high = divider.take_word().to_uint();
  EXPECT_EQ(divider.take_word().to_uint(), 0U);
  return low + (high << Bits);
}

// The error is greatest for the largest quotient, and a divisor just above a power of the radix.
template <int Bits>
void expect_quotient_or_one_less() {
  gmp_randclass random(gmp_randinit_mt);
  const mpz_class most = (mpz_class(1) << (2 * Bits)) - 1;
  int low_estimates = 0;
  for (mp_bitcnt_t length = 2; length <= (kNumberWords - 3) * Bits; ++length) {
    const mpz_class top = mpz_class(1) << (length - 1);
    for (const mpz_class& y :
         {mpz_class(top + 1), mpz_class(2 * top - 1), mpz_class(top + random.get_z_range(top))}) {
      for (const mpz_class& q : {mpz_class(0), mpz_class(1), most, mpz_class(random.get_z_range(most))}) {
        for (const mpz_class& rest : {mpz_class(0), mpz_class(y - 1), mpz_class(random.get_z_range(y))}) {
          const mpz_class error = q - approximate_quotient<Bits>(q * y + rest, y);
          ASSERT_TRUE(error == 0 || error == 1) << q << " * " << y << " + " << rest;
          if (error == 1) ++low_estimates;
        }
      }
    }
  }
  EXPECT_GT(low_estimates, 0);
}

TEST(Divider, GivesTheQuotientOrOneLessForDivisorsOfEveryLength) {
  expect_quotient_or_one_less<8>();
  expect_quotient_or_one_less<16>();
}

constexpr int kWindowBits = 4;
constexpr int kWindowCount = 3;

// S for a square, and the exponent of the table entry for a multiplication.
std::string products_of_skipper(int exponent) {
  ZeroSkipper<kWindowBits> skipper;
  skipper.restart(kWindowCount);
  std::string products;
  int window = kWindowCount - 1;
  while (skipper.has_steps_left()) {
    const bool opens = skipper.needs_window();
    skipper.advance(opens ? exponent >> (kWindowBits * window--) : 0);
    EXPECT_FALSE(skipper.rests());
    products += skipper.multiplies() ? std::to_string(2 * skipper.entry().to_int() + 1) : "S";
  }
  skipper.advance(0);
  EXPECT_TRUE(skipper.rests());
  return products;
}

std::string products_of_algorithm_a1(int exponent) {
  std::string products;
  for (int i = kWindowCount - 1; i >= 0; --i) {
    const int window = (exponent >> (kWindowBits * i)) % (1 << kWindowBits);
    if (window == 0) {
      products += std::string(kWindowBits, 'S');
    } else {
      const int t = __builtin_ctz(window);
      products += std::string(kWindowBits - t, 'S') + std::to_string(window >> t) + std::string(t, 'S');
    }
  }
  return products;
}

TEST(ZeroSkipper, FollowsAlgorithmA1ForEveryExponent) {
  ASSERT_EQ(products_of_algorithm_a1(0x60B), "SSS3SSSSSSSSS11");
  for (int exponent = 0; exponent < 1 << (kWindowBits * kWindowCount); ++exponent) {
    ASSERT_EQ(products_of_skipper(exponent), products_of_algorithm_a1(exponent)) << exponent;
  }
}

}  // namespace
}  // namespace modmill::hscm
