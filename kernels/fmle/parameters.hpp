// Parameter selection: section 5.2 of the paper. Plain C++14, for the kernel, the host and users alike.
//
//   constexpr auto set = modmill::fmle::recommended_set(2048);  // u = 33, s = 64, q = 2^128 + 1
#pragma once

#include <cstdint>

#include "common/math.hpp"

namespace modmill {
namespace fmle {

// What a product's inputs and output stay below: 2n (Algorithm 4) or 3n (section 8).
enum class Bound : std::uint8_t { TwoN, ThreeN };

// The transform lengths, digits and rings that the kernel can be built for.
constexpr int kFewestStages = 4;
constexpr int kMostStages = 8;
constexpr int kFewestDigitBits = 4;
constexpr int kMostRingBits = 256;

// Numbers are s digits of u bits, b = 2^u. McLaughlin's moduli are r = 2^l - 1 and h = 2^l + 1. Transforms
// work modulo q = 2^(cs) + 1, where phi = 2^c has order 2s and omega = phi^2 has order s.
struct ParameterSet {
  int digit_bits = 0;  // u
  int stages = 0;      // v
  int ring_bits = 0;   // cs

  constexpr int points() const { return 1 << stages; }               // s
  constexpr int length() const { return digit_bits << stages; }      // l
  constexpr int twice_c() const { return 2 * ring_bits >> stages; }  // omega = 2^(2c)
};

// Each bound is one or two bits stricter than the paper's, which excludes no row of its Table 3. With l, the
// spare bit keeps 2t far from h, where equation 33 is off by one. With q, the spare bits let a coefficient's
// top bits give its sign, in place of the table of equation 34.

// r > 4n or r > 9n.
constexpr int least_length(int modulus_bits, Bound bound) {
  return modulus_bits + (bound == Bound::TwoN ? 3 : 4);
}

// Equation 16, q > 2s(b - 1)^2. It also covers section 8's q > 3s(b - 1)^2.
constexpr int least_ring_bits(const ParameterSet& set) { return 2 * set.digit_bits + set.stages + 3; }

// Equation 23, q > s^2 (b - 1)^3.
constexpr int least_all_at_once_ring_bits(const ParameterSet& set) {
  return 3 * set.digit_bits + 2 * set.stages + 1;
}

constexpr bool allows_all_at_once(const ParameterSet& set) {
  return set.ring_bits >= least_all_at_once_ring_bits(set);
}

// Equations 24 and 25: c is a whole number or 1/2, so that every twiddle is a shift or two.
constexpr bool has_shift_twiddles(const ParameterSet& set) {
  return 2 * set.ring_bits == set.points() || (set.ring_bits > 0 && set.ring_bits % set.points() == 0);
}

// Steps 2 to 6: the narrowest digits and the smallest ring for transforms of 2^stages points.
constexpr ParameterSet eligible_set(int modulus_bits, int stages, Bound bound = Bound::TwoN) {
  ParameterSet set;
  set.stages = stages;
  const int points = set.points();
  set.digit_bits = larger(ceil_div(least_length(modulus_bits, bound), points), kFewestDigitBits);
  const int least = least_ring_bits(set);
  set.ring_bits = 2 * least <= points ? points / 2 : ceil_div(least, points) * points;
  return set;
}

struct ParameterSets {
  ParameterSet sets[kMostStages - kFewestStages + 1] = {};
  int count = 0;

  constexpr const ParameterSet* begin() const { return sets; }
  constexpr const ParameterSet* end() const { return sets + count; }
};

// Steps 7 and 8: the sets that the kernel can be built for, by rising length, until c reaches 1/2.
constexpr ParameterSets eligible_sets(int modulus_bits, Bound bound = Bound::TwoN) {
  ParameterSets found;
  for (int stages = kFewestStages; stages <= kMostStages; ++stages) {
    const ParameterSet set = eligible_set(modulus_bits, stages, bound);
    if (set.ring_bits <= kMostRingBits) found.sets[found.count++] = set;
    if (set.twice_c() == 1) break;
  }
  return found;
}

// The smallest ring with a whole c, and then the shortest transform: the choices of the paper's Table 4.
// c = 1/2 halves the ring but more than doubles the clocks. All zero if the modulus is too wide for any set.
constexpr ParameterSet recommended_set(int modulus_bits, Bound bound = Bound::TwoN) {
  const ParameterSets eligible = eligible_sets(modulus_bits, bound);
  ParameterSet best = eligible.sets[0];
  for (int i = 1; i < eligible.count; ++i) {
    const ParameterSet set = eligible.sets[i];
    if (set.twice_c() > 1 && set.ring_bits < best.ring_bits) best = set;
  }
  return best;
}

}  // namespace fmle
}  // namespace modmill
