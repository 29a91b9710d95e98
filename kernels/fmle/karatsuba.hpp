// A pipelined Karatsuba multiplier of polynomials: 3^k DSPs for 2^k terms, and 2k + 2 timing registers deep.
#pragma once

#include <ap_int.h>

#include "common/delay.hpp"
#include "common/dsp.hpp"
#include "common/math.hpp"
#include "fmle/wires.hpp"

namespace modmill {
namespace fmle {

template <int Bits, int Terms>
using Polynomial = Wires<ap_int<Bits>, Terms>;

// At the top, terms lie in [0, 2^Radix), give or take a few units, so the first difference of two of them
// needs no more bits than they do. Each further one needs another bit.
template <int Radix, int Terms, int Differences>
struct KaratsubaTypes {
  static constexpr int kOperandBits = Radix + 1 + larger(Differences, 1);
  static constexpr int kProductBits = 2 * kOperandBits - 3 + bits_for(Terms);
  using Operand = Polynomial<kOperandBits, Terms>;
  using Product = Polynomial<kProductBits, 2 * Terms - 1>;
  struct Operands {
    Operand a;
    Operand b;
  };
};

// (a0 + a1 X)(b0 + b1 X) = a0 b0 + (a0 b0 + a1 b1 - (a0 - a1)(b0 - b1)) X + a1 b1 X^2
template <int Radix, int Terms, int Timing, int Differences = 0>
class Karatsuba {
  using Types = KaratsubaTypes<Radix, Terms, Differences>;
  static constexpr int kHalf = Terms / 2;
  using Outer = Karatsuba<Radix, kHalf, Timing, Differences>;
  using Middle = Karatsuba<Radix, kHalf, Timing, Differences + 1>;

 public:
  using Operands = typename Types::Operands;
  using Product = typename Types::Product;

  Product pass(const Operands& in) {
#pragma HLS INLINE
    Halves halves;
  split:
    for (int i = 0; i < kHalf; ++i) {
#pragma HLS UNROLL
      halves.low.a[i] = in.a[i];
      halves.low.b[i] = in.b[i];
      halves.high.a[i] = in.a[kHalf + i];
      halves.high.b[i] = in.b[kHalf + i];
      halves.difference.a[i] = in.a[i] - in.a[kHalf + i];
      halves.difference.b[i] = in.b[i] - in.b[kHalf + i];
    }
    const Halves held = halves_.pass(halves);
    const typename Outer::Product low = low_.pass(held.low);
    const typename Outer::Product high = high_.pass(held.high);
    const typename Middle::Product middle = middle_.pass(held.difference);

    Product product;
  place_outer:
    for (int i = 0; i < Terms - 1; ++i) {
#pragma HLS UNROLL
      product[i] = low[i];
      product[Terms + i] = high[i];
    }
    product[Terms - 1] = 0;
  add_middle:
    for (int i = 0; i < Terms - 1; ++i) {
#pragma HLS UNROLL
      product[kHalf + i] += low[i] + high[i] - middle[i];
    }
    return product_.pass(product);
  }

 private:
  struct Halves {
    typename Outer::Operands low;
    typename Outer::Operands high;
    typename Middle::Operands difference;
  };

  Delay<Halves, Timing> halves_;
  Outer low_;
  Outer high_;
  Middle middle_;
  Delay<Product, Timing> product_;
};

// One DSP. If b is too wide for the narrow port, its lowest bits multiply by shifting and adding.
template <int Radix, int Timing, int Differences>
class Karatsuba<Radix, 1, Timing, Differences> {
  using Types = KaratsubaTypes<Radix, 1, Differences>;

 public:
  using Operands = typename Types::Operands;
  using Product = typename Types::Product;

  Product pass(const Operands& in) {
#pragma HLS INLINE
    const ap_int<kBits - kExtraBits> narrow = in.b[0] >> kExtraBits;
    Extra extra = 0;
  shift_and_add:
    for (int bit = 0; bit < kExtraBits; ++bit) {
#pragma HLS UNROLL
      extra += in.b[0][bit] ? Extra(Extra(in.a[0]) << bit) : Extra(0);
    }
    const Term most = most_.pass(dsp_multiply(in.a[0], narrow));
    return {{sum_.pass((most << kExtraBits) + extra_.pass(extra))}};
  }

 private:
  static constexpr int kBits = Types::kOperandBits;
  static constexpr int kExtraBits = larger(kBits - kDspNarrowPort, 0);
  using Term = ap_int<Types::kProductBits>;
  using Extra = ap_int<kBits + kExtraBits>;

  Delay<Term, Timing> most_;
  Delay<Extra, kExtraBits == 0 ? 0 : Timing> extra_;
  Delay<Term, Timing> sum_;
};

}  // namespace fmle
}  // namespace modmill
