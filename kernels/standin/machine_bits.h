// How the stand-in stores an integer for fast simulation: in the smallest of 32, 64 and 128 bits that holds
// it, or in an array of 64-bit words. Spare high bits copy the sign, so that widening a value costs nothing.
//
// exact_bits.h has the same interface. Shift counts and bit positions are below the width.
#pragma once

#include <cstdint>
#include <type_traits>

namespace standin {

using Uint64 = std::uint64_t;
__extension__ using Uint128 = unsigned __int128;
__extension__ using Int128 = __int128;

// At -O2, g++ vectorizes a loop over an odd number of words only once it is unrolled.
#define STANDIN_UNROLL _Pragma("GCC unroll 64")

template <int N>
struct Words {
  Uint64 word[N];  // low word first

  friend Words operator+(const Words& a, const Words& b) { return add(a, b, 0); }
  friend Words operator-(const Words& a, const Words& b) { return add(a, ~b, 1); }
  friend Words operator*(const Words& a, const Words& b) {
    Words product = {};
    for (int i = 0; i < N; ++i) {
      Uint128 sum = 0;
      for (int j = 0; i + j < N; ++j) {
        sum = (sum >> 64) + Uint128{a.word[i]} * b.word[j] + product.word[i + j];
        product.word[i + j] = static_cast<Uint64>(sum);
      }
    }
    return product;
  }
#define STANDIN_WORDWISE(op)                                             \
  friend Words operator op(const Words& a, const Words& b) {             \
    Words result;                                                        \
    STANDIN_UNROLL                                                       \
    for (int i = 0; i < N; ++i) result.word[i] = a.word[i] op b.word[i]; \
    return result;                                                       \
  }
  STANDIN_WORDWISE(&)
  STANDIN_WORDWISE(|)
  STANDIN_WORDWISE(^)
#undef STANDIN_WORDWISE
  Words operator~() const {
    Words result;
    STANDIN_UNROLL
    for (int i = 0; i < N; ++i) result.word[i] = ~word[i];
    return result;
  }
  Words operator<<(unsigned count) const {
    const int whole = static_cast<int>(count / 64);
    Words result;
    for (int i = 0; i < whole; ++i) result.word[i] = 0;
    result.word[whole] = word[0] << (count % 64);
    STANDIN_UNROLL
    for (int i = whole + 1; i < N; ++i) {
      result.word[i] = word[i - whole] << (count % 64) | word[i - whole - 1] >> 1 >> (63 - count % 64);
    }
    return result;
  }
  friend bool operator==(const Words& a, const Words& b) {
    Uint64 difference = 0;
    STANDIN_UNROLL
    for (int i = 0; i < N; ++i) difference |= a.word[i] ^ b.word[i];
    return difference == 0;
  }

 private:
  static Words add(const Words& a, const Words& b, Uint64 carry) {
    Words sum;
    for (int i = 0; i < N; ++i) {
      const Uint128 column = Uint128{a.word[i]} + b.word[i] + carry;
      sum.word[i] = static_cast<Uint64>(column);
      carry = static_cast<Uint64>(column >> 64);
    }
    return sum;
  }
};

// The operations whose code depends on the container. `Size` is its width in bits.
template <int Size, bool InWords = (Size > 128)>
struct Container {
  using Raw = std::conditional_t<Size == 32, std::uint32_t, std::conditional_t<Size == 64, Uint64, Uint128>>;
  template <bool Signed>
  using Value = std::conditional_t<
      Signed,
      std::conditional_t<Size == 32, std::int32_t, std::conditional_t<Size == 64, std::int64_t, Int128>>,
      Raw>;

  template <bool Signed, class From>
  static STANDIN_INLINE constexpr Raw extend(From from) {
    return static_cast<Raw>(static_cast<typename Container<8 * sizeof(From)>::template Value<Signed>>(from));
  }
  template <bool Signed, int N>
  static STANDIN_INLINE constexpr Raw extend(const Words<N>& from) {
    return static_cast<Raw>(Uint128{from.word[1]} << 64 | from.word[0]);
  }
  template <int Spare, bool Signed>
  static STANDIN_INLINE constexpr Raw wrap(Raw raw) {
    return Signed ? shift_right<true>(raw << Spare, Spare) : raw & (~Raw{0} >> Spare);
  }
  template <bool Signed>
  static STANDIN_INLINE constexpr Raw shift_right(Raw raw, unsigned count) {
    return static_cast<Raw>(static_cast<Value<Signed>>(raw) >> count);
  }
  template <bool Signed>
  static STANDIN_INLINE bool less(Raw a, Raw b) {
    return static_cast<Value<Signed>>(a) < static_cast<Value<Signed>>(b);
  }
  static STANDIN_INLINE bool parity(Raw raw) {
    return __builtin_parityll(static_cast<Uint64>(raw) ^ static_cast<Uint64>(Uint128{raw} >> 64)) != 0;
  }
  template <class To>
  static STANDIN_INLINE typename To::Raw extract(Raw raw, unsigned low, unsigned bits) {
    return To::template extend<false>((raw >> low) & ones(bits));
  }
  template <bool Signed, class From>
  static STANDIN_INLINE void deposit(Raw& raw, unsigned low, unsigned bits, const From& from) {
    raw = (raw & ~(ones(bits) << low)) | (extend<Signed>(from) & ones(bits)) << low;
  }

  // Word `index` of the value, extended without end.
  template <bool Signed>
  static STANDIN_INLINE constexpr Uint64 word(Raw raw, unsigned index) {
    const Uint128 both = Container<128>::template extend<Signed>(raw);
    if (index < 2) return static_cast<Uint64>(both >> (64 * index));
    return Signed && (both >> 127) != 0 ? ~Uint64{0} : 0;
  }
  static STANDIN_INLINE void merge_word(Raw& raw, unsigned index, Uint64 word) {
    raw |= static_cast<Raw>(Uint128{word} << (64 * index));
  }
  static STANDIN_INLINE Raw ones(unsigned bits) { return ~Raw{0} >> (Size - bits); }
};

template <int Size>
struct Container<Size, true> {
  static constexpr unsigned kWords = Size / 64;
  using Raw = Words<Size / 64>;

  template <bool Signed, class From>
  static constexpr Raw extend(const From& from) {
    Raw raw = {};
    for (unsigned i = 0; i < kWords; ++i)
      raw.word[i] = Container<8 * sizeof(From)>::template word<Signed>(from, i);
    return raw;
  }
  template <bool Signed>
  static STANDIN_INLINE constexpr const Raw& extend(const Raw& from) {
    return from;  // NOLINT(bugprone-return-const-ref-from-parameter): used within one expression
  }
  template <int Spare, bool Signed>
  static STANDIN_INLINE constexpr Raw wrap(Raw raw) {
    raw.word[kWords - 1] = Container<64>::wrap<Spare, Signed>(raw.word[kWords - 1]);
    return raw;
  }
  template <bool Signed>
  static Raw shift_right(const Raw& raw, unsigned count) {
    const unsigned last = kWords - 1 - count / 64;
    const Uint64* const from = raw.word + count / 64;
    Raw result;
    STANDIN_UNROLL
    for (unsigned i = 0; i < last; ++i)
      result.word[i] = from[i] >> (count % 64) | from[i + 1] << 1 << (63 - count % 64);
    result.word[last] = Container<64>::shift_right<Signed>(from[last], count % 64);
    for (unsigned i = last + 1; i < kWords; ++i) result.word[i] = word<Signed>(raw, kWords);
    return result;
  }
  template <bool Signed>
  static bool less(const Raw& a, const Raw& b) {
    bool below = false;
    for (unsigned i = 0; i + 1 < kWords; ++i) below = a.word[i] == b.word[i] ? below : a.word[i] < b.word[i];
    const Uint64 top_a = a.word[kWords - 1];
    const Uint64 top_b = b.word[kWords - 1];
    return top_a == top_b ? below : Container<64>::less<Signed>(top_a, top_b);
  }
  static bool parity(const Raw& raw) {
    Uint64 folded = 0;
    for (const Uint64 word : raw.word) folded ^= word;
    return Container<64>::parity(folded);
  }
  // These two touch only the words of the field.
  template <class To>
  static STANDIN_INLINE typename To::Raw extract(const Raw& raw, unsigned low, unsigned bits) {
    typename To::Raw field = {};
    for (unsigned i = 0; 8 * i < sizeof(field) && 64 * i < bits; ++i) {
      const unsigned at = low / 64 + i;
      const Uint64 piece = raw.word[at] >> (low % 64) | word<false>(raw, at + 1) << 1 << (63 - low % 64);
      To::merge_word(field, i, piece & mask(bits - 64 * i));
    }
    return field;
  }
  template <bool Signed, class From>
  static STANDIN_INLINE void deposit(Raw& raw, unsigned low, unsigned bits, From from) {
    for (unsigned i = 0; 64 * i < bits; ++i) {
      const unsigned at = low / 64 + i;
      const Uint128 place = Uint128{mask(bits - 64 * i)} << (low % 64);
      const Uint128 piece = Uint128{Container<8 * sizeof(From)>::template word<Signed>(from, i)}
                            << (low % 64);
      raw.word[at] ^= (raw.word[at] ^ static_cast<Uint64>(piece)) & static_cast<Uint64>(place);
      if (at + 1 < kWords) {
        raw.word[at + 1] ^=
            (raw.word[at + 1] ^ static_cast<Uint64>(piece >> 64)) & static_cast<Uint64>(place >> 64);
      }
    }
  }

  template <bool Signed>
  static STANDIN_INLINE constexpr Uint64 word(const Raw& raw, unsigned index) {
    if (index < kWords) return raw.word[index];
    return Signed && (raw.word[kWords - 1] >> 63) != 0 ? ~Uint64{0} : 0;
  }
  static STANDIN_INLINE void merge_word(Raw& raw, unsigned index, Uint64 word) { raw.word[index] |= word; }
  static STANDIN_INLINE Uint64 mask(unsigned bits) {
    return bits < 64 ? Container<64>::ones(bits) : ~Uint64{0};
  }
};

constexpr int container_bits(int width) { return width <= 32 ? 32 : (width + 63) / 64 * 64; }

template <int Width>
using Bits = Container<container_bits(Width)>;

// Makes the spare bits of a container follow the `Width` bits below them.
template <int Width, bool Signed>
STANDIN_INLINE constexpr typename Bits<Width>::Raw wrap(const typename Bits<Width>::Raw& raw) {
  return Bits<Width>::template wrap<container_bits(Width) - Width, Signed>(raw);
}

// Xilinx's header stops the program too.
STANDIN_INLINE void require(bool holds) {
  if (!holds) __builtin_trap();
}

}  // namespace standin
