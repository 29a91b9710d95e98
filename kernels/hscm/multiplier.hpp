// One scalable multiplier (figures 1 and 6): a row of PEs, a FIFO that takes the partial sum from the last PE
// back to the first, and an adder that resolves the result's carries.
//
// The words of A and N move along the row. The digits of B share a bus, from which each PE takes one as the
// start of a pass reaches it. With N = 0 it is the plain multiplier of Algorithm 4.
#pragma once

#include <ap_int.h>

#include "common/delay.hpp"
#include "common/ram.hpp"
#include "hscm/pe.hpp"
#include "hscm/signals.hpp"

namespace modmill {
namespace hscm {

template <class Build>
class Multiplier {
  using S = Signals<Build>;
  using Digit = typename S::Digit;

 public:
  struct Input {
    bool pass_starts;   // in phase 0
    bool recirculates;  // throughout every pass but the first, which starts from S = 0 and q = 0
    bool draining;
    typename S::Count fifo_clocks;
    Digit a;  // these three start in S::kOperandPhase
    Digit n;
    Digit b;
  };

  // While `draining`, the words of the last PE's sum, a clock after they leave it. Otherwise the digit of
  // word 0 from each other PE in turn, the last of them just before the last PE's word 0. These digits are
  // the low half of a plain product, and the last is the q_(f+1) of Algorithm 3, line 9.
  struct Output {
    Digit word;
  };

  Output output() const { return {result_}; }

  void step(const Input& in) {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable=pes_ complete
    starts_.push(in.pass_starts);
    a_.push(in.a);
    n_.push(in.n);
    Wires link = recirculated(in.recirculates);
    Digit low_digit = 0;
  row:
    MODMILL_UNROLL_TAPS
    for (int i = 0; i < S::kPes; ++i) {
#pragma HLS UNROLL
      const int lag = i * S::kPeClocks;
      const int phase = S::kOperandPhase + lag;
      link = pes_[i].step(
          {in.b, a_.tap(lag + Element::kAClock), n_.tap(lag + Element::kNClock), starts_.tap(phase),
           starts_.tap(phase + Element::kQuotientClock), starts_.tap(phase + Element::kSumClock)},
          link);
      if (i < S::kPes - 1 && starts_.tap(S::sum_phase(i))) low_digit |= Digit(link.sum);
    }
    resolve(in.draining, link.sum, low_digit_.pass(low_digit));
    enqueue(link, in.fifo_clocks);
  }

 private:
  using Element = Pe<S::kBits, S::kTiming>;
  using Wires = Link<S::kBits>;
  using Sum = ap_uint<S::kBits + 2>;
  using Fifo = Ram<2 * S::kBits + 2, 1 << bits_for(S::widest().fifo_clocks), S::kDistance>;

  // The first PE's link, as if a PE stood before it.
  Wires recirculated(bool recirculates) {
#pragma HLS INLINE
    const typename Fifo::Data queued = fifo_.data();
    const Sum sum = sum_is_live_.pass(recirculates) ? Sum(queued) : Sum(0);
    const Digit quotient = quotient_is_live_.pass(recirculates) ? Digit(queued >> (S::kBits + 2)) : Digit(0);
    return {first_sum_.pass(sum), first_quotient_.pass(quotient)};
  }

  void enqueue(const Wires& link, typename S::Count fifo_clocks) {
#pragma HLS INLINE
    const typename Fifo::Data packed = (typename Fifo::Data(link.quotient) << (S::kBits + 2)) | link.sum;
    fifo_.step({true, typename Fifo::Address(fifo_head_ - fifo_clocks)}, {true, fifo_head_, packed});
    ++fifo_head_;
  }

  // S' + S'' of line 9.
  void resolve(bool draining, Sum sum, Digit low_digit) {
#pragma HLS INLINE
    const ap_uint<S::kBits + 3> total = sum + carry_;
    result_ = draining ? Digit(total) : low_digit;
    carry_ = draining ? ap_uint<3>(total >> S::kBits) : ap_uint<3>(0);
  }

  Lane<bool, S::sum_phase(S::kPes - 1)> starts_;
  Lane<Digit, (S::kPes - 1) * S::kPeClocks + Element::kAClock> a_;
  Lane<Digit, (S::kPes - 1) * S::kPeClocks + Element::kNClock> n_;
  Element pes_[S::kPes];

  Fifo fifo_;
  typename Fifo::Address fifo_head_ = 0;
  Delay<bool, 4 * S::kTiming> sum_is_live_;
  Delay<bool, S::kOperandPhase> quotient_is_live_;
  Delay<Sum, S::kTiming> first_sum_;
  Delay<Digit, S::kTiming> first_quotient_;

  Delay<Digit, S::kTiming> low_digit_;
  ap_uint<3> carry_ = 0;
  Digit result_ = 0;
};

}  // namespace hscm
}  // namespace modmill
