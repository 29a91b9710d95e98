// Lines 20-22 of Algorithm 4, overlapped with the high columns: M - N is formed word by word as M appears,
// both are stored, and the last borrow says which of them is the result.
#pragma once

#include <ap_int.h>

#include "common/delay.hpp"
#include "fips/instruction.hpp"
#include "fips/signals.hpp"

namespace modmill {
namespace fips {

template <class Build>
class Subtractor {
  using S = Signals<Build>;

 public:
  // Of this job's last step.
  Digit difference() const { return difference_; }

  // Whether M >= N in a prime field, once v0 is m_s.
  bool reduces(Digit v0, Field field) const { return field == Field::Prime && (v0[0] || !borrow_); }

  // For every job of a slot, or for none: the jobs' registers form a ring.
  void step(Outcome outcome, Digit v0, Digit modulus_word) {
#pragma HLS INLINE
    const ap_uint<kWordBits + 1> sum = v0 + Digit(~modulus_word) + ap_uint<1>(!borrow_);
    borrow_ = other_borrows_.pass(outcome == Outcome::HighWord ? !sum[kWordBits] : borrow_);
    if (outcome == Outcome::LowWord) borrow_ = false;
    difference_ = other_differences_.pass(sum);
  }

 private:
  bool borrow_ = false;
  Delay<bool, S::kJobs - 1> other_borrows_;
  Digit difference_ = 0;
  Delay<Digit, S::kJobs - 1> other_differences_;
};

}  // namespace fips
}  // namespace modmill
