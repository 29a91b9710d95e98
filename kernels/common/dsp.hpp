// The only multiplier in the kernels: one DSP block's.
#pragma once

#include <ap_int.h>

namespace modmill {

constexpr int kDspWidePort = 27;  // DSP48E2; a DSP48E1 has 25
constexpr int kDspNarrowPort = 18;

// No BIND_OP here: it would stop Vitis from folding the following add into the same DSP.
template <int Wide, int Narrow>
ap_int<Wide + Narrow> dsp_multiply(ap_int<Wide> wide, ap_int<Narrow> narrow) {
#pragma HLS INLINE
  static_assert(Wide <= kDspWidePort && Narrow <= kDspNarrowPort,
                "a DSP multiplies at most 27 x 18 signed bits");
  return wide * narrow;
}

template <int Wide, int Narrow>
ap_uint<Wide + Narrow> dsp_multiply(ap_uint<Wide> wide, ap_uint<Narrow> narrow) {
#pragma HLS INLINE
  static_assert(Wide < kDspWidePort && Narrow < kDspNarrowPort,
                "a DSP multiplies at most 26 x 17 unsigned bits");
  return wide * narrow;
}

}  // namespace modmill
