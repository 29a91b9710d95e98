// The words of every job, laid out as banks.hpp says. Each read port has its own copy of what it may read.
#pragma once

#include <ap_int.h>

#include "common/ram.hpp"
#include "fips/banks.hpp"
#include "fips/instruction.hpp"
#include "fips/signals.hpp"

namespace modmill {
namespace fips {

template <class Build>
class Memories {
  using S = Signals<Build>;
  using WordIndex = typename S::WordIndex;

 public:
  struct Read {
    bool enable;
    Bank bank;
    WordIndex word;
  };

  // A product writes as kScratch does, whatever the bank: to both operand memories, and nowhere else.
  struct Write {
    bool enable;
    Register kind;
    Bank bank;
    WordIndex word;
    Digit data;
  };

  Digit left(int lane) const { return left_[lane].data(); }
  Digit right(int lane) const { return right_[lane].data(); }
  Digit inverse() const { return inverse_.data(); }
  Digit modulus_word() const { return modulus_.data(); }

  // Call this for each lane, and step_key(), once a clock.
  void step_lane(int lane, const Read& left, const Read& right, const Write& write) {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable=left_ complete
#pragma HLS ARRAY_PARTITION variable=right_ complete
    const bool number = write.enable && write.kind != kInverse;
    const Address written = address(write.bank, write.word);
    left_[lane].step({left.enable, address(left.bank, left.word)},
                     {number && write.kind != kModulus, written, write.data});
    right_[lane].step({right.enable, address(right.bank, right.word)},
                      {number && write.kind != kConstant, written, write.data});
  }

  // n0' for a Quotient term, and a word of N for the subtractor. Only the job of their banks matters.
  void step_key(const Read& inverse, const Read& modulus, const Write& write) {
#pragma HLS INLINE
    inverse_.step({inverse.enable, job_of(inverse.bank)},
                  {write.enable && write.kind == kInverse, job_of(write.bank), write.data});
    modulus_.step(
        {modulus.enable, address(job_of(modulus.bank), modulus.word)},
        {write.enable && write.kind == kModulus, address(job_of(write.bank), write.word), write.data});
  }

 private:
  static constexpr int kRowWords = 1 << S::kWordIndexBits;
  using Operands = Ram<kWordBits, S::kJobs * 4 * kRowWords, S::kDistance>;
  using Address = typename Operands::Address;

  static Address address(Bank bank, WordIndex word) { return Address(bank) << S::kWordIndexBits | word; }

  Operands left_[S::kLanes];
  Operands right_[S::kLanes];
  Ram<kWordBits, S::kJobs * kRowWords, S::kDistance> modulus_;
  Ram<kWordBits, larger(S::kJobs, 2), S::kDistance, Storage::Lut> inverse_;
};

}  // namespace fips
}  // namespace modmill
