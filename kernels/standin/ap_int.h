// A stand-in for the part of Xilinx's ap_int.h that the kernels use, with the same results and result widths.
// What lies outside that part fails to compile. docs/kernel-rules.md lists it; hls_tests/standin/ compares
// the two.
#pragma once

#include <cstdint>
#include <type_traits>

#define STANDIN_INLINE inline __attribute__((always_inline))

#ifdef MODMILL_OPEN_FLOW
#include "exact_bits.h"
#else
#include "machine_bits.h"
#endif

namespace standin {

constexpr int kMaxWidth = 4096;  // Vitis's limit

template <int Width, bool Signed>
struct Integer;
template <int Width, bool Signed>
class Range;
template <int Width, bool Signed>
class Bit;

// The Integer that a built-in operand counts as. Overload resolution treats enums as Xilinx's operators do.
Integer<1, false> counts_as(bool);
Integer<8, std::is_signed<char>::value> counts_as(char);
Integer<8, true> counts_as(signed char);
Integer<8, false> counts_as(unsigned char);
Integer<16, true> counts_as(short);
Integer<16, false> counts_as(unsigned short);
Integer<32, true> counts_as(int);
Integer<32, false> counts_as(unsigned);
Integer<64, true> counts_as(long);
Integer<64, false> counts_as(unsigned long);
Integer<64, true> counts_as(long long);
Integer<64, false> counts_as(unsigned long long);

// Operand<T>::Type is the Integer that T counts as, and is missing if T is no operand.
template <class T, bool BuiltIn = std::is_arithmetic<T>::value || std::is_enum<T>::value>
struct Operand {};
template <class T>
struct Operand<T, true> {
  using Type = decltype(counts_as(T{}));  // an error for floating point and for scoped enums
};
template <int Width, bool Signed>
struct Operand<Integer<Width, Signed>, false> {
  using Type = Integer<Width, Signed>;
};
// Its bounds are not part of a range's type, so it counts as wide as the whole.
template <int Width, bool Signed>
struct Operand<Range<Width, Signed>, false> {
  using Type = Integer<Width, false>;
};
template <int Width, bool Signed>
struct Operand<Bit<Width, Signed>, false> {
  using Type = Integer<1, false>;
};
template <class T>
using IntegerOf = typename Operand<T>::Type;

// The low `To` bits of an operand, extended by its sign. Bits of the container above those are arbitrary.
template <int To, int Width, bool Signed>
STANDIN_INLINE constexpr decltype(auto) bits_of(const Integer<Width, Signed>& value) {
  return Bits<To>::template extend<Signed>(value.raw);
}
template <int To, int Width, bool Signed>
STANDIN_INLINE typename Bits<To>::Raw bits_of(const Range<Width, Signed>& range) {
  return range.template read<To>();
}
template <int To, int Width, bool Signed>
STANDIN_INLINE typename Bits<To>::Raw bits_of(const Bit<Width, Signed>& bit) {
  return Bits<To>::template extend<false>(static_cast<std::uint64_t>(static_cast<bool>(bit)));
}
template <int To, class T, class = std::enable_if_t<!std::is_class<T>::value>>
STANDIN_INLINE constexpr typename Bits<To>::Raw bits_of(T value) {
  return Bits<To>::template extend<IntegerOf<T>::kSigned>(static_cast<std::uint64_t>(value));
}

struct Exact {};  // marks a container whose spare bits are right already

template <int Width, bool Signed>
struct Integer {
  static_assert(Width >= 1, "an ap_int has at least one bit");
  static_assert(Width <= kMaxWidth, "Vitis refuses integers over 4096 bits, intermediate results included");
#if defined(__SYNTHESIS__) && !defined(AP_INT_MAX_W)  // only the lint reads this header as synthesis would
  static_assert(Width <= 1024, "integers over 1024 bits need AP_INT_MAX_W defined before the first ap_int.h");
#endif

  static constexpr int width = Width;  // NOLINT(readability-identifier-naming): Xilinx's name
  static constexpr bool kSigned = Signed;
  using Raw = typename Bits<Width>::Raw;
  using BuiltIn = std::conditional_t<Signed, long long, unsigned long long>;

  Raw raw = {};

  Integer() = default;
  STANDIN_INLINE constexpr Integer(Exact /*tag*/, const Raw& bits) : raw(bits) {}
  template <class T, class = IntegerOf<T>>
  STANDIN_INLINE constexpr Integer(const T& value) : raw(wrap<Width, Signed>(bits_of<Width>(value))) {}

  // The low 64 bits, even in a condition: test a wider value with `!= 0`.
  STANDIN_INLINE operator BuiltIn() const { return static_cast<BuiltIn>(to_uint64()); }
  STANDIN_INLINE bool to_bool() const {
    static_assert(Width <= 64, "Xilinx's to_bool() sees only 64 bits in C simulation; use or_reduce()");
    return or_reduce();
  }
  STANDIN_INLINE int to_int() const { return static_cast<int>(to_uint64()); }
  STANDIN_INLINE unsigned to_uint() const { return static_cast<unsigned>(to_uint64()); }
  STANDIN_INLINE long long to_int64() const { return static_cast<long long>(to_uint64()); }
  STANDIN_INLINE unsigned long long to_uint64() const {
    return static_cast<unsigned long long>(bits_of<64>(*this));
  }

  STANDIN_INLINE Range<Width, Signed> range(int high, int low) { return {*this, high, low}; }
  STANDIN_INLINE const Range<Width, Signed> range(int high, int low) const {
    return {const_cast<Integer&>(*this), high, low};
  }
  STANDIN_INLINE Bit<Width, Signed> operator[](int index) { return {*this, index}; }
  STANDIN_INLINE bool operator[](int index) const { return range(index, index).to_uint() != 0; }

  STANDIN_INLINE bool or_reduce() const { return !(raw == Raw{}); }
  STANDIN_INLINE bool and_reduce() const { return !~*this; }
  STANDIN_INLINE bool xor_reduce() const {
    static_assert(!Signed,
                  "Xilinx's xor_reduce() miscounts negative numbers in C simulation; use an ap_uint");
    return Bits<Width>::parity(raw);
  }

  STANDIN_INLINE bool operator!() const { return !or_reduce(); }
  STANDIN_INLINE Integer operator~() const { return wrapped(~raw); }
  STANDIN_INLINE Integer operator+() const { return *this; }
  STANDIN_INLINE auto operator-() const { return Integer<1, false>() - *this; }

  STANDIN_INLINE Integer& operator++() { return *this += true; }
  STANDIN_INLINE Integer& operator--() { return *this -= true; }
  STANDIN_INLINE const Integer operator++(int) {
    const Integer before = *this;
    ++*this;
    return before;
  }
  STANDIN_INLINE const Integer operator--(int) {
    const Integer before = *this;
    --*this;
    return before;
  }

#define STANDIN_ASSIGN(assign, op)                          \
  template <class T, class = IntegerOf<T>>                  \
  STANDIN_INLINE Integer& operator assign(const T& other) { \
    return *this = wrapped(raw op bits_of<Width>(other));   \
  }
  STANDIN_ASSIGN(+=, +)
  STANDIN_ASSIGN(-=, -)
  STANDIN_ASSIGN(*=, *)
  STANDIN_ASSIGN(&=, &)
  STANDIN_ASSIGN(|=, |)
  STANDIN_ASSIGN(^=, ^)
#undef STANDIN_ASSIGN
  template <class T, class = IntegerOf<T>>
  STANDIN_INLINE Integer& operator<<=(const T& count) {
    return *this = *this << count;
  }
  template <class T, class = IntegerOf<T>>
  STANDIN_INLINE Integer& operator>>=(const T& count) {
    return *this = *this >> count;
  }

  static STANDIN_INLINE Integer wrapped(const Raw& bits) { return {Exact(), wrap<Width, Signed>(bits)}; }
  STANDIN_INLINE Integer shifted(bool left, unsigned count) const {
    if (count >= Width && (left || !Signed)) return {};
    if (left) return wrapped(raw << count);
    return {Exact(), Bits<Width>::template shift_right<Signed>(raw, count < Width ? count : Width - 1)};
  }
};

// x.range(high, low). Xilinx's reverses the bits if high < low; this one does not allow it.
template <int Width, bool Signed>
class Range {
 public:
  STANDIN_INLINE Range(Integer<Width, Signed>& whole, int high, int low)
      : whole_(whole), low_(static_cast<unsigned>(low)), bits_(static_cast<unsigned>(high - low + 1)) {
    require(0 <= low && low <= high && high < Width);
  }
  Range(const Range&) = default;

  template <class T, class Value = IntegerOf<T>>
  STANDIN_INLINE Range& operator=(const T& value) {
    Bits<Width>::template deposit<Value::kSigned>(whole_.raw, low_, bits_, Value(value).raw);
    whole_.raw = wrap<Width, Signed>(whole_.raw);
    return *this;
  }
  STANDIN_INLINE Range& operator=(const Range& other) { return *this = Integer<Width, false>(other); }

  template <int To>
  STANDIN_INLINE typename Bits<To>::Raw read() const {
    return Bits<Width>::template extract<Bits<To>>(whole_.raw, low_, bits_);
  }
  STANDIN_INLINE operator unsigned long long() const { return to_uint64(); }
  STANDIN_INLINE int to_int() const { return static_cast<int>(to_uint64()); }
  STANDIN_INLINE unsigned to_uint() const { return static_cast<unsigned>(to_uint64()); }
  STANDIN_INLINE unsigned long long to_uint64() const { return static_cast<unsigned long long>(read<64>()); }

  // Xilinx's releases disagree about these. Convert to an ap_uint first.
  void operator~() const = delete;
  void operator-() const = delete;
  void operator!() const = delete;

 private:
  Integer<Width, Signed>& whole_;
  unsigned low_;
  unsigned bits_;
};

// x[index] of a variable. That of a constant is a plain bool.
template <int Width, bool Signed>
class Bit {
 public:
  STANDIN_INLINE Bit(Integer<Width, Signed>& whole, int index) : range_(whole, index, index) {}
  Bit(const Bit&) = default;

  template <class T, class Value = IntegerOf<T>>
  STANDIN_INLINE Bit& operator=(const T& value) {
    range_ = Value(value).or_reduce();
    return *this;
  }
  STANDIN_INLINE Bit& operator=(const Bit& other) { return *this = static_cast<bool>(other); }

  STANDIN_INLINE operator bool() const { return range_.to_uint() != 0; }
  STANDIN_INLINE bool operator~() const { return range_.to_uint() == 0; }

 private:
  Range<Width, Signed> range_;
};

constexpr int wider(int a, int b) { return a < b ? b : a; }

// Result types, for operands that count as the Integers A and B.
template <class A, class B>
struct Results {
  static constexpr bool kSigned = A::kSigned || B::kSigned;
  // Beside a signed operand, an unsigned one needs a sign bit.
  static constexpr int kCommon =
      wider(A::width + (kSigned && !A::kSigned ? 1 : 0), B::width + (kSigned && !B::kSigned ? 1 : 0));

  using Sum = Integer<kCommon + 1, kSigned>;
  using Difference = Integer<kCommon + 1, true>;
  using Product = Integer<A::width + B::width, kSigned>;
  using Logic = Integer<kCommon, kSigned>;
  using Shifted = A;
};

// Arithmetic on bits and built-ins alone is C++'s own.
template <class T>
struct IsVector : std::false_type {};
template <int Width, bool Signed>
struct IsVector<Integer<Width, Signed>> : std::true_type {};
template <int Width, bool Signed>
struct IsVector<Range<Width, Signed>> : std::true_type {};
template <class A, class B>
using ResultsOf =
    std::enable_if_t<IsVector<A>::value || IsVector<B>::value, Results<IntegerOf<A>, IntegerOf<B>>>;

// Xilinx computes with a range of an ap_int as unsigned, but chooses the result's type as if it were signed.
template <class T>
struct IsSignedRange : std::false_type {};
template <int Width>
struct IsSignedRange<Range<Width, true>> : std::true_type {};
#define STANDIN_REFUSE_SIGNED_RANGES                                  \
  static_assert(!IsSignedRange<A>::value && !IsSignedRange<B>::value, \
                "convert a range of an ap_int to an ap_uint first")

// Every result is wide enough to be exact.
#define STANDIN_BINARY(op, Kind)                                              \
  template <class A, class B, class Result = typename ResultsOf<A, B>::Kind>  \
  STANDIN_INLINE Result operator op(const A& a, const B& b) {                 \
    STANDIN_REFUSE_SIGNED_RANGES;                                             \
    return {Exact(), bits_of<Result::width>(a) op bits_of<Result::width>(b)}; \
  }
STANDIN_BINARY(+, Sum)
STANDIN_BINARY(-, Difference)
STANDIN_BINARY(*, Product)
STANDIN_BINARY(&, Logic)
STANDIN_BINARY(|, Logic)
STANDIN_BINARY(^, Logic)
#undef STANDIN_BINARY

// A shift keeps the width of its left operand, and a negative count shifts the other way.
template <class Value, class Count>
STANDIN_INLINE Value shift(const Value& value, bool left, const Count& count) {
  const bool negative = Count::kSigned && count.to_int() < 0;
  return negative ? value.shifted(!left, 0U - count.to_uint()) : value.shifted(left, count.to_uint());
}
template <class A, class B, class = std::enable_if_t<std::is_class<A>::value>,
          class Result = typename ResultsOf<A, B>::Shifted>
STANDIN_INLINE Result operator<<(const A& value, const B& count) {
  STANDIN_REFUSE_SIGNED_RANGES;
  return shift<Result, IntegerOf<B>>(value, true, count);
}
template <class A, class B, class = std::enable_if_t<std::is_class<A>::value>,
          class Result = typename ResultsOf<A, B>::Shifted>
STANDIN_INLINE Result operator>>(const A& value, const B& count) {
  STANDIN_REFUSE_SIGNED_RANGES;
  return shift<Result, IntegerOf<B>>(value, false, count);
}
#undef STANDIN_REFUSE_SIGNED_RANGES

// As in C, a negative number turns unsigned beside an unsigned one that has 32 bits or more and is no
// narrower.
template <class A, class B>
struct Comparison {
  static constexpr int kWidest = wider(A::width, B::width);
  static constexpr int kUnsignedWidth = A::kSigned ? B::width : A::width;
  static constexpr bool kTurnsUnsigned =
      A::kSigned != B::kSigned && kUnsignedWidth == kWidest && kWidest >= 32;
  static constexpr bool kSigned = Results<A, B>::kSigned && !kTurnsUnsigned;
  static constexpr int kCommon = Results<A, B>::kCommon;

  static STANDIN_INLINE bool equal(const A& a, const B& b) {
    // Xilinx's exception: equal widths below 64 bits compare by value.
    constexpr bool kByValue = !kTurnsUnsigned || (A::width == B::width && kWidest < 64);
    constexpr int kWidth = kByValue ? kCommon : kWidest;
    if (kByValue) return bits_of<kWidth>(a) == bits_of<kWidth>(b);
    return wrap<kWidth, false>(bits_of<kWidth>(a)) == wrap<kWidth, false>(bits_of<kWidth>(b));
  }
  static STANDIN_INLINE bool less(const A& a, const B& b) {
    return Bits<kCommon>::template less<kSigned>(bits_of<kCommon>(a), bits_of<kCommon>(b));
  }
};

#define STANDIN_COMPARE(op, negate, test, First, first, Second, second)                      \
  template <class A, class B, class = ResultsOf<A, B>>                                       \
  STANDIN_INLINE bool operator op(const A& a, const B& b) {                                  \
    return Comparison<IntegerOf<First>, IntegerOf<Second>>::test(first, second) != (negate); \
  }
STANDIN_COMPARE(==, false, equal, A, a, B, b)
STANDIN_COMPARE(!=, true, equal, A, a, B, b)
STANDIN_COMPARE(<, false, less, A, a, B, b)
STANDIN_COMPARE(>=, true, less, A, a, B, b)
STANDIN_COMPARE(>, false, less, B, b, A, a)
STANDIN_COMPARE(<=, true, less, B, b, A, a)
#undef STANDIN_COMPARE

// Left undeclared, these would compile with another meaning: division in 64 bits, a comma for concatenation.
template <class A, class B, class = ResultsOf<A, B>>
void operator/(const A&, const B&) = delete;
template <class A, class B, class = ResultsOf<A, B>>
void operator%(const A&, const B&) = delete;
template <class A, class B, class = IntegerOf<A>, class = IntegerOf<B>,
          class = std::enable_if_t<std::is_class<A>::value && std::is_class<B>::value>>
void operator,(const A&, const B&) = delete;

}  // namespace standin

template <int Width>
using ap_int = standin::Integer<Width, true>;  // NOLINT(readability-identifier-naming): Xilinx's name
template <int Width>
using ap_uint = standin::Integer<Width, false>;  // NOLINT(readability-identifier-naming): Xilinx's name
