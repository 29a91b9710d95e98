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

  // `next_move` is for the next clock's addend. A Cancel term is never in a column's first slot, so its carry
  // never meets a shifted one.
  void step(Move next_move, const Addend& addend, Field field) {
#pragma HLS INLINE
    const bool saved = low_[kWordBits];
    const Digit low = shift_ ? Digit(high_) : Digit(low_);  // lines 10 and 17
    const High high = shift_ ? High(high_ >> kWordBits) : high_;
    const Low next_low = dual_field_add(low, Digit(addend.value), shift_ ? saved : addend.carry, field);
    const High next_high = dual_field_add(high, High(addend.value >> kWordBits), !shift_ && saved, field);
    v0_ = next_low;
    low_ = other_lows_.pass(next_low);
    high_ = other_highs_.pass(next_high);
    // Clearing the ring here keeps the adders' inputs in flip-flops, which are faster than shift-register
    // LUTs.
    if (clear_) low_ = high_ = 0;
    shift_ = next_move == Move::Shift;
    clear_ = next_move == Move::Clear;
  }

 private:
  // A column sums to less than 2s W^2, the carry from the column before included.
  using High = ap_uint<kWordBits + bits_for(2 * S::kWords - 1)>;
  using Low = ap_uint<kWordBits + 1>;

  bool shift_ = false;
  bool clear_ = false;
  Low low_ = 0;    // the saved carry, and v0
  High high_ = 0;  // v2 and v1
  Delay<Low, S::kJobs - 1> other_lows_;
  Delay<High, S::kJobs - 1> other_highs_;
  Digit v0_ = 0;
};

}  // namespace fips
}  // namespace modmill
