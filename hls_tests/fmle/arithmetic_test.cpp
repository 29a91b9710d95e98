// The datapath's units against GMP, at extremes of their redundant inputs that whole products rarely reach.
#include <gmpxx.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <random>
#include <vector>

#include "fmle/harness.hpp"

namespace modmill::fmle::test {
namespace {

// Without timing registers, a unit answers on the clock of its input.
template <int Bits, Points Length>
struct Untimed {
  static constexpr Params params() {
    return {Bits, Schedule::Ladder, 1, Length, 0, AllAtOnce::Auto, Bound::TwoN, 0};
  }
};

template <class S>
class Ring : public testing::Test {
 protected:
  static mpz_class value(const Residue<S>& x) {
    mpz_class sum = 0;
    for (int k = S::kLimbs - 1; k >= 0; --k)
      sum = (sum << S::kLimbBits) + static_cast<long>(x.limb[k].to_int64());
    return sum;
  }

  static bool within(const Residue<S>& x, long bound) {
    for (int k = 0; k < S::kLimbs; ++k) {
      if (std::abs(x.limb[k].to_int64()) > (bound << S::kLimbBits) + 16) return false;
    }
    return true;
  }

  // Limbs within `bound`, whose halves are mostly all zeros or all ones.
  Residue<S> extreme(long bound) {
    constexpr int kHalf = S::kLimbBits / 2;
    const auto half = [&] {
      const std::uint64_t kinds[] = {0, ~std::uint64_t{0}, random_()};
      return static_cast<long>(kinds[random_() % 3] & ((1U << kHalf) - 1));
    };
    Residue<S> x;
    for (int k = 0; k < S::kLimbs; ++k) {
      const long guards[] = {-bound, bound - 1, 0, -1};
      x.limb[k] = guards[random_() % 4] * (1L << S::kLimbBits) + (half() << kHalf | half());
    }
    return x;
  }

  bool congruent(const mpz_class& a, const mpz_class& b) const { return (a - b) % q_ == 0; }

  mpz_class phi_to(int power) const {
    const mpz_class root_two = power_of_two(3 * S::kRingBits / 4) - power_of_two(S::kRingBits / 4);
    return power_mod(S::kRootTwo ? root_two : power_of_two(S::kRingBits / S::kPoints), power, q_);
  }

  const mpz_class q_ = power_of_two(S::kRingBits) + 1;
  std::mt19937_64 random_{2018};
};

// c = 3 with 24-bit limbs; c = 1/2; and c = 2, where some DSP operands need 19 and 20 bits.
using Rings = testing::Types<Shape<Untimed<1024, Points::Of32>>, Shape<Untimed<2048, Points::Of128>>,
                             Shape<Untimed<2048, Points::Of64>>>;
TYPED_TEST_SUITE(Ring, Rings);

TYPED_TEST(Ring, ButterfliesAreExactForEveryTwiddle) {
  Butterfly<TypeParam> butterfly;
  for (int round = 0; round < 4000; ++round) {
    const int power = round % (2 * TypeParam::kPoints);
    const auto a = this->extreme(8);
    const auto b = this->extreme(8);
    butterfly.step({a, b, power});
    const mpz_class twiddled = this->value(b) * this->phi_to(power);
    const auto [sum, difference] = butterfly.output();
    ASSERT_TRUE(this->congruent(this->value(sum), this->value(a) + twiddled)) << power;
    ASSERT_TRUE(this->congruent(this->value(difference), this->value(a) - twiddled)) << power;
    ASSERT_TRUE(this->within(sum, 7) && this->within(difference, 7)) << power;
  }
}

TYPED_TEST(Ring, KaratsubaProductsAreExact) {
  RingMultiplier<TypeParam> multiplier;
  for (int round = 0; round < 4000; ++round) {
    const auto a = this->extreme(8);
    const auto b = round % 2 == 0 ? a : this->extreme(8);
    const auto addend = this->extreme(2);
    multiplier.step({a, b, addend});
    const mpz_class expected = this->value(a) * this->value(b) + this->value(addend);
    ASSERT_TRUE(this->congruent(this->value(multiplier.output()), expected)) << round;
    ASSERT_TRUE(this->within(multiplier.output(), 4)) << round;
  }
}

TYPED_TEST(Ring, RestrictionRecoversCoefficientsAtTheirBounds) {
  using S = TypeParam;
  const mpz_class digit = power_of_two(S::kDigitBits) - 1;
  const mpz_class negacyclic = (2 * S::kPoints + 1) * digit * digit;
  const mpz_class cyclic = S::kAllAtOnce ? S::kPoints * S::kPoints * digit * digit * digit : negacyclic;
  Restriction<S> restriction;
  for (const mpz_class& expected :
       {mpz_class(0), mpz_class(1), mpz_class(-1), mpz_class(-negacyclic), cyclic}) {
    for (int power = 0; power < 2 * S::kPoints; ++power) {
      // Any guard bits will do, once the low bits make up the difference.
      auto x = this->extreme(6);
      mpz_class rest = expected * S::kPoints * this->phi_to(2 * S::kPoints - power) - this->value(x);
      mpz_mod(rest.get_mpz_t(), rest.get_mpz_t(), this->q_.get_mpz_t());
      for (int k = 0; k < S::kLimbs; ++k, rest >>= S::kLimbBits) {
        x.limb[k] += mpz_class(k == S::kLimbs - 1 ? rest : rest % power_of_two(S::kLimbBits)).get_si();
      }
      const auto digits = restriction.pass(x, power);
      mpz_class found = 0;
      for (int j = S::kCoefficientDigits - 1; j >= 0; --j) {
        found = (found << S::kDigitBits) + static_cast<long>(digits[j].to_int64());
      }
      ASSERT_TRUE(found == expected) << found.get_str() << " at power " << power;
    }
  }
}

// With 4-bit digits, carries and borrows run through whole digits all the time.
TEST(Accumulator, CarriesAndBorrowsCrossEveryDigit) {
  using S = Shape<Untimed<96, Points::Of32>>;
  static_assert(S::kDigitBits == 4);
  constexpr int kTop = S::kCoefficientDigits - 1;
  std::mt19937 random(2018);
  Accumulator<S> accumulator;
  for (int round = 0; round < 300; ++round) {
    const bool less_two = round % 2 == 0;
    accumulator.pass({}, {true, false}, {true, false}, less_two);
    mpz_class expected = less_two ? -2 : 0;
    mpz_class found = 0;
    const auto draw = [&](int place) {
      Coefficient<S> coefficient;
      for (int j = 0; j <= kTop; ++j) {
        const int drawn = random() % 3 == 0 ? static_cast<int>(random() % 16) - (j == kTop ? 8 : 0) : 0;
        coefficient[j] = drawn;
        expected += drawn * power_of_two(4 * (place + j));
      }
      return coefficient;
    };
    for (int place = 0; place < S::kPoints; place += 2) {
      const DigitPair<S> digits =
          accumulator.pass({draw(place), draw(place + 1)}, {false, true}, {false, true}, false);
      found += (digits.even.to_int() + 16 * (digits.odd.to_int() % 16)) * power_of_two(4 * place);
    }
    ASSERT_TRUE((found - expected) % power_of_two(4 * S::kPoints) == 0) << round;
  }
}

}  // namespace
}  // namespace modmill::fmle::test
