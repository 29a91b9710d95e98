// How the stand-in stores an integer for the open flow: in clang's _BitInt, so that each operation is one
// LLVM instruction of the exact width. machine_bits.h has the same interface.
#pragma once

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wbit-int-extension"

namespace standin {

// Copies are not trivial, and no function takes or returns a bare _BitInt. Otherwise the calling convention
// splits values into machine words and copies become memcpy calls, and both outlive inlining.
template <int Width>
struct Wires {
  using Unsigned = unsigned _BitInt(Width);
  Unsigned value = 0;

  Wires() = default;
  STANDIN_INLINE constexpr Wires(const Unsigned& bits) : value(bits) {}
  STANDIN_INLINE constexpr Wires(const Wires& other) : value(other.value) {}
  STANDIN_INLINE Wires& operator=(const Wires& other) {  // NOLINT(modernize-use-equals-default)
    value = other.value;
    return *this;
  }

  STANDIN_INLINE Wires operator+(const Wires& other) const { return value + other.value; }
  STANDIN_INLINE Wires operator-(const Wires& other) const { return value - other.value; }
  STANDIN_INLINE Wires operator*(const Wires& other) const { return value * other.value; }
  STANDIN_INLINE Wires operator&(const Wires& other) const { return value & other.value; }
  STANDIN_INLINE Wires operator|(const Wires& other) const { return value | other.value; }
  STANDIN_INLINE Wires operator^(const Wires& other) const { return value ^ other.value; }
  STANDIN_INLINE Wires operator~() const { return ~value; }
  STANDIN_INLINE Wires operator<<(unsigned count) const { return value << count; }
  STANDIN_INLINE bool operator==(const Wires& other) const { return value == other.value; }
  STANDIN_INLINE explicit operator unsigned long long() const {
    return static_cast<unsigned long long>(value);
  }
};

template <int Width>
struct Bits {
  using Raw = Wires<Width>;
  using Unsigned = typename Raw::Unsigned;
  using SignedBits = _BitInt(Width == 1 ? 2
                                        : Width);  // there is no signed _BitInt(1), hence the special cases

  template <bool Signed, int From>
  static STANDIN_INLINE constexpr Raw extend(const Wires<From>& from) {
    if (!Signed) return static_cast<Unsigned>(from.value);
    if (From == 1) return -static_cast<Unsigned>(from.value);
    return static_cast<Unsigned>(static_cast<typename Bits<From>::SignedBits>(from.value));
  }
  template <bool Signed>
  static STANDIN_INLINE constexpr Raw extend(unsigned long from) {
    return Signed ? static_cast<Unsigned>(static_cast<long>(from)) : static_cast<Unsigned>(from);
  }
  template <bool Signed>
  static STANDIN_INLINE Raw shift_right(const Raw& raw, unsigned count) {
    return Signed ? static_cast<Unsigned>(static_cast<SignedBits>(raw.value) >> count) : raw.value >> count;
  }
  template <bool Signed>
  static STANDIN_INLINE bool less(const Raw& a, const Raw& b) {
    if (!Signed) return a.value < b.value;
    return Width == 1 ? b.value < a.value
                      : static_cast<SignedBits>(a.value) < static_cast<SignedBits>(b.value);
  }
  static STANDIN_INLINE bool parity(const Raw& raw) { return (__builtin_popcountg(raw.value) & 1) != 0; }
  template <class To>
  static STANDIN_INLINE typename To::Raw extract(const Raw& raw, unsigned low, unsigned bits) {
    return To::template extend<false>(shift_right<false>(raw, low) & ones(bits));
  }
  template <bool Signed, class From>
  static STANDIN_INLINE void deposit(Raw& raw, unsigned low, unsigned bits, const From& from) {
    raw = (raw & ~(ones(bits) << low)) | (extend<Signed>(from) & ones(bits)) << low;
  }

  static STANDIN_INLINE Raw ones(unsigned bits) { return shift_right<false>(~Raw(), Width - bits); }
};

template <int Width, bool Signed>
STANDIN_INLINE constexpr Wires<Width> wrap(const Wires<Width>& raw) {
  return raw;
}

// Hardware cannot stop; C simulation has made the check.
STANDIN_INLINE void require(bool /*holds*/) {}

}  // namespace standin

#pragma clang diagnostic pop
