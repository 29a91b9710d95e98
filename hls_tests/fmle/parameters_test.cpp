// Parameter selection against the paper's Tables 3 and 4.
#include "fmle/parameters.hpp"

#include <gmpxx.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <tuple>

namespace modmill::fmle {
namespace {

// u, s and cs.
std::tuple<int, int, int> brief(const ParameterSet& set) {
  return {set.digit_bits, set.points(), set.ring_bits};
}

TEST(ParameterSelection, ReproducesTable3) {
  struct Row {
    int bits, l, u, s, twice_c, ring_bits;
    bool starred;
  };
  const Row rows[] = {{1024, 1056, 33, 32, 6, 96, false},  {1024, 1088, 17, 64, 2, 64, true},
                      {2048, 2112, 33, 64, 4, 128, true},  {2048, 2176, 17, 128, 1, 64, false},
                      {3072, 3136, 49, 64, 4, 128, false}, {3072, 3200, 25, 128, 1, 64, false},
                      {4096, 4160, 65, 64, 6, 192, false}, {4096, 4224, 33, 128, 2, 128, true},
                      {7680, 7744, 121, 64, 8, 256, false}};
  for (const Row& row : rows) {
    SCOPED_TRACE(row.l);
    const ParameterSets sets = eligible_sets(row.bits);
    const auto* set =
        std::find_if(sets.begin(), sets.end(), [&](auto each) { return each.points() == row.s; });
    ASSERT_NE(set, sets.end());
    EXPECT_EQ(brief(*set), std::tuple(row.u, row.s, row.ring_bits));
    EXPECT_EQ(set->length(), row.l);
    EXPECT_EQ(set->twice_c(), row.twice_c);
    EXPECT_EQ(allows_all_at_once(*set), row.starred);
    EXPECT_EQ(brief(eligible_set(row.bits, set->stages, Bound::ThreeN)), brief(*set)) << "section 8";
  }
}

TEST(ParameterSelection, RecommendsTheSetsOfTable4) {
  EXPECT_EQ(brief(recommended_set(1024)), std::tuple(17, 64, 64));
  EXPECT_EQ(brief(recommended_set(2048)), std::tuple(33, 64, 128));
  EXPECT_EQ(brief(recommended_set(3072)), std::tuple(49, 64, 128));
  EXPECT_EQ(brief(recommended_set(4096)), std::tuple(33, 128, 128));
  EXPECT_EQ(brief(recommended_set(7680)), std::tuple(121, 64, 256));
}

TEST(ParameterSelection, CoversTheOtherCrtHalves) {
  EXPECT_EQ(brief(recommended_set(512)), std::tuple(17, 32, 64));
  EXPECT_EQ(brief(recommended_set(1536)), std::tuple(25, 64, 64));
}

TEST(ParameterSelection, FindsNothingForAModulusThatNoRingHolds) {
  EXPECT_EQ(eligible_sets(40000).count, 0);
  EXPECT_EQ(recommended_set(40000).digit_bits, 0);
}

TEST(ParameterSelection, EverySetMeetsThePapersBoundsInExactArithmetic) {
  const auto two_to = [](int exponent) {
    return mpz_class(mpz_class(1) << static_cast<mp_bitcnt_t>(exponent));
  };
  for (const Bound bound : {Bound::TwoN, Bound::ThreeN}) {
    const int range = bound == Bound::TwoN ? 2 : 3;
    for (int bits = 64; bits <= 8192; ++bits) {
      const ParameterSets sets = eligible_sets(bits, bound);
      ASSERT_GT(sets.count, 0) << bits;
      for (const ParameterSet& set : sets) {
        const mpz_class q = two_to(set.ring_bits) + 1;
        const mpz_class digit = two_to(set.digit_bits) - 1;
        const int s = set.points();
        ASSERT_TRUE(has_shift_twiddles(set)) << bits;
        ASSERT_TRUE(two_to(set.length()) - 1 > range * range * two_to(bits)) << bits;
        ASSERT_TRUE(q > range * s * digit * digit) << bits;
        ASSERT_TRUE(!allows_all_at_once(set) || q > s * s * digit * digit * digit) << bits;
      }
    }
  }
}

}  // namespace
}  // namespace modmill::fmle
