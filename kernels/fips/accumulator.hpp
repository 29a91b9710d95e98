// The paper's (v2, v1, v0), once for each job, and the adder that feeds it a slot's word products.
#pragma once

#include <ap_int.h>

#include "common/delay.hpp"
#include "fips/dual_field.hpp"
#include "fips/signals.hpp"

namespace modmill {
namespace fips {

// What a slot adds to a column: up to two doubled products, and a carry.
struct Addend {
  static constexpr int kBits = 2 * kWordBits + 2;
  ap_uint<kBits> value;
  bool carry;
};

// Weighs each lane's product as its term asks, and adds them (Figures 7 and 8).
template <class Build>
class TermAdder {
  using S = Signals<Build>;

 public:
  Addend pass(const PerLane<DoubleDigit>& products, const PerLane<Term>& terms, Field field) {
#pragma HLS INLINE
    // v0 + m n_0 is a multiple of W, so it carries out of the low word unless both low words are 0.
    const bool cancels = terms[0] == Term::Cancel;
    const bool carry = carry_.pass(cancels && field == Field::Prime && Digit(products[0]) != 0);
    const Weighted first =
        first_.pass(cancels ? Weighted(products[0] >> kWordBits) : weigh(products[0], terms[0], field));
    if (S::kLanes == 1) return {first, carry};
    const Weighted second = second_.pass(weigh(products[1], terms[1], field));
    return {sum_.pass(dual_field_add(first, second, false, field)), carry};
  }

 private:
  using Weighted = ap_uint<Addend::kBits - 1>;

  // In a binary field the two mirrored terms of a square cancel.
  static Weighted weigh(DoubleDigit product, Term term, Field field) {
#pragma HLS INLINE
    if (term == Term::Operands || term == Term::Reduction) return product;
    if (term == Term::Doubled && field == Field::Prime) return Weighted(product) << 1;
    return 0;
  }

  Delay<Weighted, S::kTiming> first_, second_;
  Delay<ap_uint<Addend::kBits>, S::kTiming> sum_;
  Delay<bool, S::kLanes * S::kTiming> carry_;
};

// The carry out of v0 is saved for a slot, which halves the carry chain and leaves v0 exact.
template <class Build>
class Accumulator {
  using S = Signals<Build>;

 public:
  // Of the job that the last step served.
  Digit v0() const { return v0_; }

  // A Cancel term is never in a column's first slot, so its carry never meets a shifted one.
  void step(Move move, const Addend& addend, Field field) {
#pragma HLS INLINE
    const bool shift = move == Move::Shift;  // lines 10 and 17
    const Digit low = shift ? Digit(sum_.high) : sum_.low;
    const High high = shift ? High(sum_.high >> kWordBits) : sum_.high;
    const auto low_sum = dual_field_add(low, Digit(addend.value), shift ? sum_.carry : addend.carry, field);
    const auto high_sum = dual_field_add(high, High(addend.value >> kWordBits), !shift && sum_.carry, field);
    Sum next = {low_sum, high_sum, low_sum[kWordBits]};
    if (move == Move::Clear) next = {0, 0, false};
    v0_ = next.low;
    sum_ = other_jobs_.pass(next);
  }

 private:
  // A column sums to less than 2s W^2, the carry from the column before included.
  using High = ap_uint<kWordBits + bits_for(2 * S::kWords - 1)>;

  struct Sum {
    Digit low;  // v0
    High high;  // v2, v1
    bool carry;
  };

  Sum sum_ = {0, 0, false};
  Delay<Sum, S::kJobs - 1> other_jobs_;
  Digit v0_ = 0;
};

}  // namespace fips
}  // namespace modmill
