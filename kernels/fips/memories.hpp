// The words of every job. Each read port has its own copy, and all copies take the same writes.
//
//   row     left operands      right operands
//   0 to 2  R0, R1 and the scratch register, in an order that changes
//   3       the constant       N
//
// A product leaves M in the scratch row and M - N in the target's. If M is the result, the two swap names.
#pragma once

#include <ap_int.h>

#include <cstdint>

#include "common/ram.hpp"
#include "fips/instruction.hpp"
#include "fips/signals.hpp"

namespace modmill {
namespace fips {

using Row = ap_uint<2>;

// Which rows hold a job's R0 and R1.
class Names {
 public:
  using Packed = ap_uint<4>;

  explicit Names(Packed packed) : r0_(packed), r1_(packed >> 2) {}
  static Names initial() { return {0, 1}; }
  Packed packed() const { return Packed(r1_) << 2 | r0_; }

  // `bit` is the job's exponent bit.
  Row row(Register name, bool bit) const {
#pragma HLS INLINE
    if (name == kScratch) return scratch();
    if (name == kConstant || name == kModulus) return fixed();
    return is_r1(name, bit) ? r1_ : r0_;
  }
  Row scratch() const { return ~Row(r0_ ^ r1_); }  // 0 xor 1 xor 2 is 3
  static Row fixed() { return 3; }

  Names swapping_scratch_with(Register name, bool bit) const {
#pragma HLS INLINE
    return is_r1(name, bit) ? Names(r0_, scratch()) : Names(scratch(), r1_);
  }

 private:
  Names(Row r0, Row r1) : r0_(r0), r1_(r1) {}
  static bool is_r1(Register name, bool bit) { return name == kR1 || name == (bit ? kRBit : kRNotBit); }

  Row r0_;
  Row r1_;
};

template <class Build>
class Memories {
  using S = Signals<Build>;
  using Job = typename S::Job;
  using WordIndex = typename S::WordIndex;

 public:
  struct Read {
    bool enable;
    Job job;
    Row row;
    WordIndex word;
  };

  // A product writes as kScratch does, to any row: in both operand memories, and nowhere else.
  struct Write {
    bool enable;
    Register kind;
    Job job;
    Row row;
    WordIndex word;
    Digit data;
  };

  Digit left(int lane) const { return left_[lane].data(); }
  Digit right(int lane) const { return right_[lane].data(); }
  Digit inverse() const { return inverse_.data(); }
  Digit modulus_word() const { return modulus_.data(); }

  // The inverse is read for the job of lefts[0]. `modulus` is the subtractor's port.
  void step(const PerLane<Read>& lefts, const PerLane<Read>& rights, bool read_inverse, const Read& modulus,
            const Write& write) {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable=left_ complete
#pragma HLS ARRAY_PARTITION variable=right_ complete
    const bool numbers = write.enable && write.kind != kInverse;
    const Address written = address(write.job, write.row, write.word);
  step_lanes:
    for (int lane = 0; lane < S::kLanes; ++lane) {
#pragma HLS UNROLL
      left_[lane].step(port(lefts[lane]), {numbers && write.kind != kModulus, written, write.data});
      right_[lane].step(port(rights[lane]), {numbers && write.kind != kConstant, written, write.data});
    }
    inverse_.step({read_inverse, lefts[0].job},
                  {write.enable && write.kind == kInverse, write.job, write.data});
    modulus_.step(
        {modulus.enable, modulus_address(modulus.job, modulus.word)},
        {write.enable && write.kind == kModulus, modulus_address(write.job, write.word), write.data});
  }

 private:
  static constexpr int kRowWords = 1 << S::kWordIndexBits;
  using Operands = Ram<kWordBits, S::kJobs * 4 * kRowWords, S::kDistance>;
  using Moduli = Ram<kWordBits, S::kJobs * kRowWords, S::kDistance>;
  using Address = typename Operands::Address;

  static Address address(Job job, Row row, WordIndex word) {
    return Address(Address(job) << 2 | row) << S::kWordIndexBits | word;
  }
  static typename Moduli::Address modulus_address(Job job, WordIndex word) {
    return Address(job) << S::kWordIndexBits | word;
  }
  static typename Operands::Read port(const Read& read) {
    return {read.enable, address(read.job, read.row, read.word)};
  }

  Operands left_[S::kLanes];
  Operands right_[S::kLanes];
  Moduli modulus_;
  Ram<kWordBits, larger(S::kJobs, 2), S::kDistance, Storage::Lut> inverse_;
};

}  // namespace fips
}  // namespace modmill
