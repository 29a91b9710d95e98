// One of a channel's three multiply-accumulate units (the paper's MOMAC). Each tile sums its own products in
// its DSP's accumulator, so that tiles are added up once a sum, not once a term.
#pragma once

#include <ap_int.h>

#include "common/delay.hpp"
#include "common/dsp.hpp"
#include "rns/shape.hpp"

namespace modmill {
namespace rns {

template <class S>
class Mac {
 public:
  using Tile = ap_uint<kWideBits + kNarrowBits + S::kGrowthBits>;

  // Its weight is 2^(row kNarrowBits + column kWideBits).
  Tile tile(int row, int column) const {
#pragma HLS INLINE
    return sums_[row][column];
  }

  // `first` starts a new sum. It comes S::kTiming clocks after that term's operands.
  void step(typename S::Residue left, typename S::Residue right, bool first) {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable=products_ complete dim=0
#pragma HLS ARRAY_PARTITION variable=sums_ complete dim=0
  tile_rows:
    for (int row = 0; row < S::kRowTiles; ++row) {
#pragma HLS UNROLL
    tile_columns:
      for (int column = 0; column < S::kColumnTiles; ++column) {
#pragma HLS UNROLL
        const ap_uint<kWideBits> wide = right >> (column * kWideBits);
        const ap_uint<kNarrowBits> narrow = left >> (row * kNarrowBits);
        const Product product = products_[row][column].pass(dsp_multiply(wide, narrow));
        sums_[row][column] = (first ? Tile(0) : Tile(sums_[row][column])) + product;
      }
    }
  }

 private:
  using Product = ap_uint<kWideBits + kNarrowBits>;

  Delay<Product, S::kTiming> products_[S::kRowTiles][S::kColumnTiles];
  Tile sums_[S::kRowTiles][S::kColumnTiles] = {};
};

}  // namespace rns
}  // namespace modmill
