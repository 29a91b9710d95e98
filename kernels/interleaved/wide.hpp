// A register as wide as an operand. It is an array of limbs, because Vitis refuses integers over 4096 bits.
#pragma once

#include <ap_int.h>

namespace modmill {
namespace interleaved {

template <int LimbBits, int Limbs>
class Wide {
 public:
  using Limb = ap_uint<LimbBits>;

  Limb& operator[](int i) { return limbs_[i]; }
  Limb operator[](int i) const { return limbs_[i]; }
  Limb top() const { return limbs_[Limbs - 1]; }
  bool top_bit() const { return top()[LimbBits - 1]; }

  // Limb i of twice the value.
  Limb doubled(int i) const {
#pragma HLS INLINE
    return i == 0 ? Limb(limbs_[0] << 1) : Limb(limbs_[i] << 1 | limbs_[i - 1] >> (LimbBits - 1));
  }

  // Drops the lowest limb, and takes `limb` at the top.
  void shift_in(Limb limb) {
#pragma HLS INLINE
#pragma HLS ARRAY_PARTITION variable=limbs_ complete
  shift_limbs:
    for (int i = 0; i < Limbs - 1; ++i) {
#pragma HLS UNROLL
      limbs_[i] = limbs_[i + 1];
    }
    limbs_[Limbs - 1] = limb;
  }

  void rotate_left() {
#pragma HLS INLINE
    const Limb wrapped = top_bit();
  rotate_limbs:
    for (int i = Limbs - 1; i >= 0; --i) {
#pragma HLS UNROLL
      limbs_[i] = doubled(i);
    }
    limbs_[0] |= wrapped;
  }

  void clear() {
#pragma HLS INLINE
  clear_limbs:
    for (int i = 0; i < Limbs; ++i) {
#pragma HLS UNROLL
      limbs_[i] = 0;
    }
  }

 private:
  Limb limbs_[Limbs] = {};
};

}  // namespace interleaved
}  // namespace modmill
