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
  struct Result {
    Digit difference;  // of this job's previous slot
    bool reduces;      // at TopBit: M >= N, in a prime field
  };

  Result pass(Outcome outcome, Digit v0, Digit modulus_word, Field field) {
#pragma HLS INLINE
    const bool borrow = borrow_;
    const ap_uint<kWordBits + 1> sum = v0 + Digit(~modulus_word) + ap_uint<1>(!borrow);
    const bool next = outcome == Outcome::HighWord ? !sum[kWordBits] : outcome != Outcome::LowWord && borrow;
    borrow_ = other_jobs_.pass(next);
    return {difference_.pass(sum), field == Field::Prime && (v0[0] || !borrow)};
  }

 private:
  bool borrow_ = false;
  Delay<bool, S::kJobs - 1> other_jobs_;
  Delay<Digit, S::kJobs> difference_;
};

}  // namespace fips
}  // namespace modmill
