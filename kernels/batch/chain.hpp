// The chain of Montgomery PEs: one pass adds P digits' worth of A B to T and divides it by 2^(DP) mod M.
//
// M is -1 mod 2^D (Orup, "Simplifying quotient determination in high-radix modular multiplication"), so a
// quotient digit is just the low digit of the sum. Limbs and digits are signed, to use the DSP's sign bits.
#pragma once

#include <ap_int.h>

#include "batch/product.hpp"
#include "batch/signals.hpp"
#include "common/delay.hpp"
#include "common/dsp.hpp"

namespace modmill {
namespace batch {

// T' = (T + a B + q M) / 2^D for one digit a, a limb a clock. Only high_ belongs to the algorithm; the other
// delays are the DSPs' own input, product and sum registers.
template <class Build>
class Pe {
  using S = Signals<Build>;
  using Digit = typename S::Digit;
  using Limb = typename S::Limb;
  using Redundant = typename S::Redundant;
  static constexpr int kW = S::kLimbBits;
  static constexpr int kD = S::kDigitBits;
  static constexpr int kT = S::kDspTiming;
  using Product = typename S::Product;
  using Sum = ap_int<kW + kD + 1>;
  using Reduced = ap_int<kW + kD + 2>;  // its top bit only repeats the sign

 public:
  // Each number is how many timing clocks after the PE takes its digit that input is used.
  struct Input {
    Product ab_2;
    Redundant t_2;
    bool first_3;
    Limb m_4;
    bool first_6;
  };

  Redundant step(const Input& in) {
#pragma HLS INLINE
    const Sum u = u_.pass(in.ab_2 + in.t_2);
    const Digit q = quotient_.pass(in.first_3, u);
    const Reduced v = v_.pass(qm_.pass(dsp_multiply(in.m_4, q)) + u_waiting_.pass(u));
    // Dividing by 2^D moves a limb's low digit to the top of the limb below, but not into another job's.
    const ap_uint<kD> low = in.first_6 ? ap_uint<kD>(0) : ap_uint<kD>(v);
    return t_.pass(high_.pass(v >> kD) + (ap_uint<kW>(low) << (kW - kD)));
  }

 private:
  Delay<Sum, kT> u_;
  Hold<Digit, kT> quotient_;
  Delay<Product, kT> qm_;
  Delay<Sum, 2 * kT> u_waiting_;
  Delay<Reduced, kT> v_;
  Delay<ap_int<kW + 1>, 1> high_;
  Delay<Redundant, S::kTiming> t_;
};

template <class Build>
class Chain {
  using S = Signals<Build>;
  using Limb = typename S::Limb;
  using Bits = typename S::Bits;
  static constexpr int kW = S::kLimbBits;
  static constexpr int kD = S::kDigitBits;
  static constexpr int kT = S::kDspTiming;
  static constexpr int kPeClocks = 1 + 4 * kT + S::kTiming;
  static constexpr int kLength = chain_clocks(Build::params()) - 1;            // less the output register
  static constexpr int kMovedClocks = kLength - S::kPes * kPeClocks - 2 * kT;  // see kRetimed
  static constexpr int kLutPes = Build::params().lut_products;                 // the last ones
  static constexpr int kDspPes = S::kPes - kLutPes;
  static_assert(kLutPes == 0 ||
                    kDspPes * kPeClocks > (LutProduct<Build>::kClocks - 1) * kT + kDspPes * kD / kW,
                "lut_products is too large: the first would need its digit before A has arrived");

 public:
  struct Input {
    typename S::template Lanes<Limb> lanes;
    bool first;
  };
  using Output = typename S::template Lanes<typename S::Redundant>;

  // Only for speed: see Delay::reset.
  void reset() {
    output_.b = 0;
    output_.m = 0;
    output_.t = 0;
  reset_lut_products:
    for (int i = 0; i < kLutPes; ++i) {
#pragma HLS UNROLL
      lut_products_[i].reset();
    }
  }

  Output output() const { return output_; }

  void step(const Input& in) {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable=pes_ complete
#pragma HLS ARRAY_PARTITION variable=dsp_products_ complete
#pragma HLS ARRAY_PARTITION variable=lut_products_ complete
    lanes_.push({in.lanes.a, in.lanes.b, in.lanes.m, in.first});
    typename S::Redundant t = t_.pass(in.lanes.t);
  step_dsp_pes:
    MODMILL_UNROLL_TAPS
    for (int pe = 0; pe < kDspPes; ++pe) {
#pragma HLS UNROLL
      t = step_pe(pe, dsp_products_[pe], t);
    }
  step_lut_pes:
    for (int pe = kDspPes; pe < S::kPes; ++pe) {
#pragma HLS UNROLL
      t = step_pe(pe, lut_products_[pe - kDspPes], t);
    }
    moved_.push(t);
    output_ = {a_from(kLength, S::kPes * kD), lanes_.tap(kLength).b, lanes_.tap(kLength).m,
               moved_.tap(kMovedClocks)};
  }

 private:
  template <class Unit>
  [[gnu::always_inline]] typename S::Redundant step_pe(int pe, Unit& product, typename S::Redundant t) {
#pragma HLS INLINE
    const int age = pe * kPeClocks;
    const int early = age - (Unit::kClocks - 1) * kT;
    const bool first = lanes_.tap(early).first;
    typename S::Digit digit = 0;
    if (first) digit = a_from(early, pe * kD) ^ (1 << (kD - 1));
    return pes_[pe].step({product.step(first, digit, lanes_.tap(early + kT).b), t,
                          lanes_.tap(age + 3 * kT).first, lanes_.tap(age + 4 * kT).m,
                          lanes_.tap(age + 6 * kT).first});
  }

  // The bits of A that start `offset` above the limb of this age. Higher limbs are younger, so shifting A
  // is only wiring. Bits past the end of A belong to the next job, and no PE takes them.
  Bits a_from(int age, int offset) const {
#pragma HLS INLINE
    const int lower = age - offset / kW;
    const ap_uint<2 * kW> pair =
        ap_uint<2 * kW>(lanes_.tap(larger(lower - 1, 0)).a) << kW | lanes_.tap(lower).a;
    return pair >> offset % kW;
  }

  // No PE changes these, so they travel beside the chain.
  struct Passing {
    Bits a;
    Limb b;
    Limb m;
    bool first;
  };

  Lane<Passing, kLength> lanes_;
  Delay<Limb, 2 * kT> t_;
  DspProduct<Build> dsp_products_[kDspPes];
  LutProduct<Build> lut_products_[larger(kLutPes, 1)];
  Pe<Build> pes_[S::kPes];
  Lane<typename S::Redundant, kMovedClocks> moved_;
  Output output_ = {};
};

}  // namespace batch
}  // namespace modmill
