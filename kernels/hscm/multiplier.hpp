// One scalable multiplier (figures 1 and 6): a row of PEs, a FIFO that takes the partial sum from the last PE
// back to the first, a multiplexer that picks the result from any PE, and an adder that resolves its carries.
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
    typename S::ArrayControl control;
    Digit a;  // these three start in S::kOperandPhase
    Digit n;
    Digit b;
  };

  // The word that left `output_pe` 1 + S::kTiming clocks ago.
  struct Output {
    Digit word;
  };

  Output output() const { return {result_}; }

  void step(const Input& in) {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable=pes_ complete
    starts_.push(in.control.pass_starts);
    a_.push(in.a);
    n_.push(in.n);
    Wires link = recirculated(in.control.recirculates);
    Sum sums[S::kPes];
#pragma HLS ARRAY_PARTITION variable=sums complete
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
      sums[i] = link.sum;
    }
    resolve(chosen_.pass(sums[in.control.output_pe]), draining_.pass(in.control.draining));
    enqueue(link, in.control.fifo_clocks);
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
  void resolve(Sum sum, bool draining) {
#pragma HLS INLINE
    const ap_uint<S::kBits + 3> total = sum + carry_;
    result_ = total;
    carry_ = draining ? ap_uint<3>(total >> S::kBits) : ap_uint<3>(0);
  }

  Lane<bool, S::sum_phase(S::kPes - 1) - S::kTiming> starts_;
  Lane<Digit, (S::kPes - 1) * S::kPeClocks + Element::kAClock> a_;
  Lane<Digit, (S::kPes - 1) * S::kPeClocks + Element::kNClock> n_;
  Element pes_[S::kPes];

  Fifo fifo_;
  typename Fifo::Address fifo_head_ = 0;
  Delay<bool, 4 * S::kTiming> sum_is_live_;
  Delay<bool, S::kOperandPhase> quotient_is_live_;
  Delay<Sum, S::kTiming> first_sum_;
  Delay<Digit, S::kTiming> first_quotient_;

  Delay<Sum, S::kTiming> chosen_;
  Delay<bool, S::kTiming> draining_;
  ap_uint<3> carry_ = 0;
  Digit result_ = 0;
};

}  // namespace hscm
}  // namespace modmill
