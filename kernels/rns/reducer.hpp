// Reduction modulo m = 2^r - delta, shared by a channel's three MACs. It takes a sum on every clock, and
// gives sum = quotient m + residue after S::kReduceClocks (at once, without timing registers).
#pragma once

#include <ap_int.h>

#include "common/delay.hpp"
#include "common/dsp.hpp"
#include "rns/mac.hpp"
#include "rns/shape.hpp"

namespace modmill {
namespace rns {

// high 2^r + low. No carry goes from low to high, which halves the length of the adders.
template <int HighBits, int LowBits>
struct Halves {
  ap_uint<HighBits> high = 0;
  ap_uint<LowBits> low = 0;
};

template <class S>
struct Reduced {
  typename S::Residue residue;
  typename S::Residue quotient;  // modulo 2^(r + 1), which is exact for the single products that need it
};

// high delta + low, with a DSP for each kWideBits of high. Each DSP adds its own slice of low.
template <class S, int HighBits, int LowBits>
class Fold {
 public:
  using Folded = ap_uint<folded_bits(HighBits, LowBits, S::kDeltaBits)>;

  Folded pass(Halves<HighBits, LowBits> value, typename S::Delta delta) {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable=products_ complete
#pragma HLS ARRAY_PARTITION variable=slices_ complete
    const Folded low = low_.pass(value.low);
    Folded sum = 0;
  fold_tiles:
    for (int i = kTiles - 1; i >= 0; --i) {
#pragma HLS UNROLL
      const Wide high = value.high >> (i * kWideBits);
      const Product product = products_[i].pass(dsp_multiply(high, delta));
      const Slice rest = low >> (i * kWideBits);
      const Slice addend = i == kTiles - 1 ? Slice(rest) : Slice(Wide(rest));
      sum = (sum << kWideBits) + slices_[i].pass(add(product, addend));
    }
    return sum_.pass(sum);
  }

 private:
  static constexpr int kTiles = ceil_div(HighBits, kWideBits);
  using Wide = ap_uint<kWideBits>;
  using Product = ap_uint<kWideBits + S::kDeltaBits>;
  using Slice = ap_uint<larger(kWideBits + S::kDeltaBits, LowBits - (kTiles - 1) * kWideBits) + 1>;

  // What does not fit the DSP's adder is incremented beside it, and chosen by its carry.
  static Slice add(Product product, Slice addend) {
#pragma HLS INLINE
    if (Slice::width <= kDspSumBits) return product + addend;
    const Slice lower = product + Product(addend);
    const Slice upper = addend >> +Product::width;
    const bool carry = (lower >> +Product::width) != 0;
    return (carry ? Slice(upper + 1) : Slice(upper)) << +Product::width | Product(lower);
  }

  Delay<ap_uint<LowBits>, S::kTiming> low_;
  Delay<Product, S::kTiming> products_[kTiles];
  Delay<Slice, S::kTiming> slices_[kTiles];
  Delay<Folded, (fold_clocks(HighBits) - 2) * S::kTiming> sum_;
};

// Folds until the residue is short enough. Each fold takes high times m away, so the highs sum to the
// quotient.
template <class S, int HighBits, int LowBits,
          bool Last = is_last_fold(HighBits, LowBits, S::kDeltaBits, S::kR)>
class Folds {
 public:
  Reduced<S> pass(Halves<HighBits, LowBits> value, typename S::Delta delta, typename S::Residue quotient) {
#pragma HLS INLINE
    const auto folded = fold_.pass(value, delta);
    Halves<kNextHighBits, S::kR> next;
    next.high = folded >> +S::kR;
    next.low = folded;
    return rest_.pass(next, delta_.pass(delta), quotient_.pass(quotient + value.high));
  }

 private:
  static constexpr int kNextHighBits = folded_bits(HighBits, LowBits, S::kDeltaBits) - S::kR;
  static constexpr int kClocks = fold_clocks(HighBits) * S::kTiming;

  Fold<S, HighBits, LowBits> fold_;
  Delay<typename S::Delta, kClocks> delta_;
  Delay<typename S::Residue, kClocks> quotient_;
  Folds<S, kNextHighBits, S::kR> rest_;
};

template <class S, int HighBits, int LowBits>
class Folds<S, HighBits, LowBits, true> {
 public:
  Reduced<S> pass(Halves<HighBits, LowBits> value, typename S::Delta delta, typename S::Residue quotient) {
#pragma HLS INLINE
    // The quotient comes out of a slow shift-register LUT, so its addition is spread over two clocks.
    const typename S::Residue high = value.high;
    const Half lower = lower_.pass(Lower(quotient) + Lower(high));
    const Half upper = upper_.pass((quotient >> +kLowerBits) + (high >> +kLowerBits));
    const typename S::Residue carried = upper + (lower >> +kLowerBits);
    return {fold_.pass(value, delta), quotient_.pass(carried << +kLowerBits | Lower(lower))};
  }

 private:
  static constexpr int kLowerBits = ceil_div(S::kR, 2);
  using Lower = ap_uint<kLowerBits>;
  using Half = ap_uint<kLowerBits + 1>;

  Fold<S, HighBits, LowBits> fold_;
  Delay<Half, S::kTiming> lower_;
  Delay<Half, S::kTiming> upper_;
  Delay<typename S::Residue, (fold_clocks(HighBits) - 1) * S::kTiming> quotient_;
};

// Whose sum is reduced; lane Omega's if neither.
struct LanePick {
  bool x = false;
  bool y = false;
};

template <class S>
class Reducer {
  static_assert(S::kRowTiles == 2 || S::kRowTiles == 3 || S::kRowTiles == 4,
                "the tree adds two pairs of rows");

 public:
  // `delta` comes S::kGatherClocks after its sum, if there are timing registers.
  Reduced<S> pass(LanePick lane, const Mac<S>& omega, const Mac<S>& x, const Mac<S>& y,
                  typename S::Delta delta) {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable=rows_ complete
    Sum rows[4];
#pragma HLS ARRAY_PARTITION variable=rows complete
  gather_rows:
    for (int row = 0; row < S::kRowTiles; ++row) {
#pragma HLS UNROLL
      RowSum sum = 0;
    gather_columns:
      for (int column = S::kColumnTiles - 1; column >= 0; --column) {
#pragma HLS UNROLL
        typename Mac<S>::Tile tile = omega.tile(row, column);
        if (lane.x) tile = x.tile(row, column);
        if (lane.y) tile = y.tile(row, column);
        sum = (sum << kWideBits) + tile;
      }
      sum = rows_[row].pass(sum);
      rows[row].high = sum >> (S::kR - row * kNarrowBits);
      rows[row].low = typename S::Constant(sum << (row * kNarrowBits));
    }
    const Sum total = add(lower_pair_.pass(add(rows[0], rows[1])), upper_pair_.pass(add(rows[2], rows[3])));
    return folds_.pass(total_.pass(total), delta, 0);
  }

 private:
  using RowSum = ap_uint<S::kR + 1 + kNarrowBits + S::kGrowthBits>;
  using Sum = Halves<S::kHighBits, S::kLowBits>;
  static constexpr int kPairClocks = (S::kGatherClocks - 2) * S::kTiming;

  static Sum add(Sum a, Sum b) {
#pragma HLS INLINE
    a.high += b.high;
    a.low += b.low;
    return a;
  }

  Delay<RowSum, S::kTiming> rows_[S::kRowTiles];
  Delay<Sum, kPairClocks> lower_pair_;
  Delay<Sum, kPairClocks> upper_pair_;
  Delay<Sum, S::kTiming> total_;
  Folds<S, S::kHighBits, S::kLowBits> folds_;
};

}  // namespace rns
}  // namespace modmill
