// Moduli that Montgomery kernels refuse, on the interleaved kernel, through the library and against GMP.
#include <gmpxx.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "accelerator/accelerator.hpp"

namespace modmill {
namespace {

BigNumber big(const mpz_class& x) {
  std::vector<std::uint8_t> bytes(mpz_sizeinbase(x.get_mpz_t(), 256));
  mpz_export(bytes.data(), nullptr, 1, 1, 0, 0, x.get_mpz_t());
  return BigNumber::from_bytes(bytes.data(), bytes.size());
}

class Interleaved : public testing::Test {
 protected:
  void check(const mpz_class& m) {
    SCOPED_TRACE(m.get_str(16));
    const mpz_class x = random_.get_z_range(m);
    const mpz_class y = random_.get_z_range(m);
    const auto products = kernel_.mulmod({big(x), big(m - 1)}, {big(y), big(m - 1)}, big(m));
    EXPECT_TRUE(products.at(0) == big(x * y % m));
    EXPECT_TRUE(products.at(1) == big(1 % m));
    for (const unsigned exponent : {0U, 1U, 45U}) {
      mpz_class power;
      mpz_powm_ui(power.get_mpz_t(), x.get_mpz_t(), exponent, m.get_mpz_t());
      EXPECT_TRUE(kernel_.powmod({big(x)}, exponent, big(m), Exponent::Public).at(0) == big(power))
          << exponent;
    }
  }

  Accelerator kernel_{Options{"interleaved", "sim", 1}};
  gmp_randclass random_{gmp_randinit_mt};
};

TEST_F(Interleaved, TakesEvenModuliOfAnyLength) {
  for (const unsigned bits : {31, 32, 33, 100, 511, 512, 513, 1024, 1500, 2048}) {
    check((random_.get_z_bits(bits - 1) | mpz_class(1) << (bits - 2)) << 1);
  }
}

TEST_F(Interleaved, TakesPowersOfTwo) {
  for (const unsigned bits : {31, 32, 64, 511, 512, 2047}) check(mpz_class(1) << bits);
}

TEST_F(Interleaved, TakesTheSmallestModuli) {
  for (int m = 1; m <= 10; ++m) check(m);
}

TEST_F(Interleaved, RefusesZero) { EXPECT_THROW(kernel_.mulmod({0}, {0}, 0), std::invalid_argument); }

}  // namespace
}  // namespace modmill
