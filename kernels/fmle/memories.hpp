// The RAMs. Each holds a few vectors of s elements in four banks, laid out so that the FFT operator moves
// four elements a clock and the other units move theirs in order.
#pragma once

#include <ap_int.h>

#include <cstdint>

#include "common/math.hpp"
#include "common/ram.hpp"
#include "fmle/instruction.hpp"
#include "fmle/residue.hpp"

namespace modmill {
namespace fmle {

// One clock's use of a RAM port.
struct Access {
  bool enable;
  std::uint8_t vector;
  std::uint8_t index;
};

template <class S, class Slot>
std::uint8_t vector_of(int job, Slot slot) {
#pragma HLS INLINE
  return static_cast<std::uint8_t>(S::kJobs == 1 ? static_cast<int>(slot)
                                                 : static_cast<int>(slot) << 1 | job);
}

// The schedule never lets two units want a port on one clock.
inline Access either(const Access& a, const Access& b) {
#pragma HLS INLINE
  MODMILL_ASSERT(!a.enable || !b.enable, "two units of the fmle core use one RAM port");
  return {a.enable || b.enable, a.enable ? a.vector : b.vector, a.enable ? a.index : b.index};
}

// `Vectors` rows of s/4 residues, in one RAM for each limb.
template <class S, int Vectors, int Distance>
class Bank {
 public:
  Residue<S> data() const {
#pragma HLS INLINE
    Residue<S> x;
  join:
    for (int k = 0; k < S::kLimbs; ++k) {
#pragma HLS UNROLL
      x.limb[k] = limbs_[k].data();
    }
    return x;
  }

  void step(const Access& read, const Access& write, const Residue<S>& x) {
#pragma HLS INLINE
  each_limb:
    for (int k = 0; k < S::kLimbs; ++k) {
#pragma HLS UNROLL
      limbs_[k].step({read.enable, address(read)}, {write.enable, address(write), x.limb[k]});
    }
  }

 private:
  static int address(const Access& access) {
#pragma HLS INLINE
    return access.vector << (S::kStages - 2) | (access.index & (S::kQuads - 1));
  }

  Wires<Ram<S::kLimbBits + kGuardBits, Vectors * S::kQuads, Distance>, S::kLimbs> limbs_;
};

// Results of transforms. Clock t of the last stage writes elements 2t, 2t + 1, s/2 + 2t and s/2 + 2t + 1.
template <class S, int Slots>
class SpectrumRam {
 public:
  // Of the pair that holds the element read on the clock before.
  Residue<S> even() const { return select(upper_, banks_[2].data(), banks_[0].data()); }
  Residue<S> odd() const { return select(upper_, banks_[3].data(), banks_[1].data()); }
  Residue<S> element() const { return select(odd_, odd(), even()); }

  void step(const Access& read_element, const Access& write, const Quad<S>& quad) {
#pragma HLS INLINE
    const Access read = {read_element.enable, read_element.vector,
                         static_cast<std::uint8_t>(read_element.index >> 1)};
  each_bank:
    for (int bank = 0; bank < 4; ++bank) {
#pragma HLS UNROLL
      banks_[bank].step(read, write, quad[bank]);
    }
    upper_ = (read_element.index & S::kPairs) != 0;
    odd_ = (read_element.index & 1) != 0;
  }

 private:
  Wires<Bank<S, Slots * S::kJobs, S::kTransformDistance>, 4> banks_;
  bool upper_ = false;
  bool odd_ = false;
};

// Pointwise products, a quarter of each vector to a bank. A `wide` read gives the elements s/4 apart too.
template <class S>
class ProductRam {
 public:
  Residue<S> quarter(int bank) const { return banks_[bank].data(); }
  Residue<S> element() const {
#pragma HLS INLINE
    return select(bank_[1], select(bank_[0], quarter(3), quarter(2)),
                  select(bank_[0], quarter(1), quarter(0)));
  }

  void step(const Access& read, bool wide, const Access& write, const Residue<S>& x) {
#pragma HLS INLINE
  each_bank:
    for (int bank = 0; bank < 4; ++bank) {
#pragma HLS UNROLL
      const bool reads = wide || (read.enable && read.index >> kRowBits == bank);
      const bool writes = write.enable && write.index >> kRowBits == bank;
      banks_[bank].step({reads, read.vector, read.index}, {writes, write.vector, write.index}, x);
    }
    bank_ = read.index >> kRowBits;
  }

 private:
  static constexpr int kRowBits = S::kStages - 2;

  Wires<Bank<S, kWraps * S::kJobs, S::kMultiplyDistance>, 4> banks_;
  ap_uint<2> bank_ = 0;
};

// Digits 2k and 2k + 1 of a number. The odd one has a spare bit, for the carry of a carry-save reduction.
template <class S>
struct DigitPair {
  ap_uint<S::kDigitBits> even;
  ap_uint<S::kDigitBits + 1> odd;
};

// Numbers, as pairs of digits, in the same layout. An access's index counts pairs.
template <class S>
class NumberRam {
 public:
  DigitPair<S> quarter(int bank) const { return {even_[bank].data(), odd_[bank].data()}; }
  DigitPair<S> pair() const {
#pragma HLS INLINE
    DigitPair<S> found = quarter(0);
  pick:
    for (int bank = 1; bank < 4; ++bank) {
#pragma HLS UNROLL
      if (bank_ == bank) found = quarter(bank);
    }
    return found;
  }

  void step(const Access& read, bool wide, const Access& write, const DigitPair<S>& digits) {
#pragma HLS INLINE
  each_bank:
    for (int bank = 0; bank < 4; ++bank) {
#pragma HLS UNROLL
      const bool reads = wide || (read.enable && read.index >> kRowBits == bank);
      const bool writes = write.enable && write.index >> kRowBits == bank;
      even_[bank].step({reads, address(read)}, {writes, address(write), digits.even});
      odd_[bank].step({reads, address(read)}, {writes, address(write), digits.odd});
    }
    bank_ = read.index >> kRowBits;
  }

 private:
  static constexpr int kRowBits = S::kStages - 3;
  static constexpr int kDepth = kNumbers * S::kJobs << kRowBits;

  static int address(const Access& access) {
#pragma HLS INLINE
    return access.vector << kRowBits | (access.index & ((1 << kRowBits) - 1));
  }

  Wires<Ram<S::kDigitBits, kDepth, S::kReduceDistance, Storage::Lut>, 4> even_;
  Wires<Ram<S::kDigitBits + 1, kDepth, S::kReduceDistance, Storage::Lut>, 4> odd_;
  ap_uint<2> bank_ = 0;
};

}  // namespace fmle
}  // namespace modmill
