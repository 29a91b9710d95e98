// A MAC and the reducer at the limits that the widths are derived from, which whole products seldom come
// near.
#include "rns/reducer.hpp"

#include <gmpxx.h>
#include <gtest/gtest.h>

#include <utility>
#include <vector>

#include "fixed_build.hpp"

namespace modmill::rns {
namespace {

using Terms = std::vector<std::pair<mpz_class, mpz_class>>;

template <int Bits>
mpz_class to_mpz(ap_uint<Bits> value) {
  const ap_uint<128> wide = value;
  const auto word = [&](int shift) {
    return mpz_class(static_cast<unsigned long>((wide >> shift).to_uint64()));
  };
  return word(64) << 64 | word(0);
}

ap_uint<128> from_mpz(const mpz_class& value) {
  return ap_uint<128>(mpz_class(value >> 64).get_ui()) << 64 | value.get_ui();
}

template <class Build>
class ReducerTest : public testing::Test {
 protected:
  using S = Shape<Build>;

  // The residue and the quotient of a sum of products.
  static std::pair<mpz_class, mpz_class> reduce(const Terms& terms, int delta) {
    static Mac<S> mac;
    static Reducer<S> reducer;
    Reduced<S> result;
    const std::size_t clocks = terms.size() + 2 + S::kReduceClocks;
    for (std::size_t clock = 0; clock < clocks; ++clock) {
      result = reducer.pass(LanePick(), mac, mac, mac, delta);
      const auto term = clock < terms.size() ? terms[clock] : Terms::value_type();
      mac.step(from_mpz(term.first), from_mpz(term.second), clock == 1);
    }
    return {to_mpz(result.residue), to_mpz(result.quotient)};
  }

  const mpz_class radix_ = mpz_class(1) << S::kR;
  const mpz_class largest_ = radix_ * 5 / 4 - 1;
  const std::vector<int> deltas_ = {1, 1001, (1 << S::kDeltaBits) - 1};
  gmp_randclass random_{gmp_randinit_mt};
};

// At 2048 bits and r = 32 the second fold has no bit to spare; r = 24 with long deltas needs the most folds.
using Builds = testing::Types<FixedBuild<2048, 32>, FixedBuild<4096, 24, 1, 17>, FixedBuild<4096, 64>>;
TYPED_TEST_SUITE(ReducerTest, Builds);

TYPED_TEST(ReducerTest, AProductGivesItsExactQuotient) {
  for (const int delta : this->deltas_) {
    const mpz_class m = this->radix_ - delta;
    std::vector<mpz_class> values = {0, 1, m - 1, m, this->radix_ - 1, this->radix_, this->largest_};
    for (int i = 0; i < 4; ++i) values.emplace_back(this->random_.get_z_range(this->largest_));
    for (const mpz_class& x : values) {
      for (const mpz_class& y : values) {
        const auto [residue, quotient] = this->reduce({{x, y}}, delta);
        ASSERT_EQ(quotient * m + residue, x * y) << "delta " << delta;
        ASSERT_LE(residue, this->largest_);
      }
    }
  }
}

TYPED_TEST(ReducerTest, TheLongestSumOfTheLargestTermsFits) {
  for (const int delta : this->deltas_) {
    const mpz_class m = this->radix_ - delta;
    for (int trial = 0; trial < 6; ++trial) {
      const auto near = [&](const mpz_class& top) {
        return mpz_class(top - this->random_.get_z_bits(4 * trial));
      };
      Terms terms;
      for (int i = 0; i <= TestFixture::S::kChannels; ++i)
        terms.emplace_back(near(this->largest_), near(m - 1));
      terms.emplace_back(near(2 * this->radix_ - 1), near(m - 1));
      for (int i = 0; i < 2; ++i) terms.emplace_back(near(this->largest_), near(this->largest_));
      mpz_class sum = 0;
      for (const auto& [left, right] : terms) sum += left * right;

      const mpz_class residue = this->reduce(terms, delta).first;
      ASSERT_EQ(residue % m, sum % m) << "delta " << delta;
      ASSERT_LE(residue, this->largest_);
    }
  }
}

}  // namespace
}  // namespace modmill::rns
