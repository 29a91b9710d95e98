// Applies every operator of the stand-in to seeded values, and prints each result with its type. Compiled on
// Xilinx's header and on each form of ours, it must print the same text.
//
// SWEEP_DEPTH 0 is one pair of types, 1 a few, 2 every boundary between containers. Each begins with the one
// before.
#undef AP_INT_MAX_W
#define AP_INT_MAX_W 4160  // Xilinx compares in one bit more than the operands have
#include <ap_int.h>

#include <cstdint>
#include <type_traits>

#include "transcript.hpp"

namespace transcript {
namespace {

constexpr int kSamples = 100;

template <int Width, class T>
void show_bits(const char* text, const char* type, const T& value) {
  // Widening brings out any wrong bit that a container holds above the value.
  constexpr int kWords = (Width + 63) / 64;
  const ap_uint<64 * kWords> wide = value;
  std::uint64_t words[kWords];
  for (int i = 0; i < kWords; ++i) words[i] = wide.range(64 * i + 63, 64 * i).to_uint64();
  print(text, type, Width, words);
}
template <int Width>
void show(const char* text, const ap_int<Width>& value) {
  show_bits<Width>(text, "ap_int", value);
}
template <int Width>
void show(const char* text, const ap_uint<Width>& value) {
  show_bits<Width>(text, "ap_uint", value);
}
template <class T, class = std::enable_if_t<std::is_integral<T>::value>>
void show(const char* text, T value) {
  const auto word = static_cast<std::uint64_t>(+value);  // a signed char counts as a number
  print(text, std::is_signed<T>::value ? "int" : "uint", std::is_same<T, bool>::value ? 1 : 8 * sizeof(T),
        &word);
}
#define SHOW(...) show(#__VA_ARGS__, (__VA_ARGS__))
// Shows what a statement leaves in x, which starts as a copy of a.
#define SHOW_X(...) (x = a, static_cast<void>(__VA_ARGS__), show(#__VA_ARGS__, x))

template <class T>
std::enable_if_t<std::is_class<T>::value, T> draw() {
  std::uint64_t words[kMaxWords];
  random_bits(words, T::width);
  T value = 0;
  for (int low = 0; low < T::width; low += 64) {
    value.range(low + 63 < T::width ? low + 63 : T::width - 1, low) = words[low / 64];
  }
  return value;
}
template <class T>
std::enable_if_t<!std::is_class<T>::value, T> draw() {
  std::uint64_t word = 0;
  random_bits(&word, std::is_same<T, bool>::value ? 1 : 8 * sizeof(T));
  return static_cast<T>(word);
}

// These take copies: Xilinx's x[i] and range() have other overloads for constants.
template <class A, class B>
void arithmetic(A a, B b) {
  SHOW(a + b);
  SHOW(a - b);
  SHOW(a * b);
  SHOW(a & b);
  SHOW(a | b);
  SHOW(a ^ b);
  SHOW(a == b);
  SHOW(a != b);
  SHOW(a < b);
  SHOW(a <= b);
  SHOW(a > b);
  SHOW(a >= b);
}

template <class A, class B>
void assignments(A a, B b) {
  const int high = random_below(A::width);
  const int low = random_below(high + 1);
  SHOW(high);
  SHOW(low);
  A x = a;
  SHOW(A(b));
  SHOW_X(x += b);
  SHOW_X(x -= b);
  SHOW_X(x *= b);
  SHOW_X(x &= b);
  SHOW_X(x |= b);
  SHOW_X(x ^= b);
  SHOW_X(x.range(high, low) = b);
  SHOW_X(x[high] = b);
}

template <class A, class Count>
void shifts(A a, Count count) {
  A x = a;
  SHOW(count);
  SHOW(a << count);
  SHOW(a >> count);
  SHOW_X(x <<= count);
  SHOW_X(x >>= count);
}

template <class A>
void unary(A a) {
  A x = a;
  SHOW(a);
  SHOW(~a);
  SHOW(+a);
  SHOW(!a);
  SHOW(a ? 1 : 0);
  SHOW(a.or_reduce());
  SHOW(a.and_reduce());
  SHOW(ap_uint<A::width>(a).xor_reduce());
  SHOW(ap_uint<5>(a).to_bool());
  SHOW(a.to_int());
  SHOW(a.to_uint());
  SHOW(a.to_int64());
  SHOW(a.to_uint64());
  SHOW(static_cast<short>(a));
  SHOW(static_cast<std::uint64_t>(a));
  SHOW(A(++x));
  SHOW(x++);
  SHOW(x--);
  SHOW(A(--x));
  // Counts run past the width, and below zero.
  shifts(a, random_below(2 * A::width + 5) - A::width - 2);
  shifts(a, static_cast<unsigned>(random_below(2 * A::width)));
  shifts(a, draw<ap_uint<7>>());
  shifts(a, draw<ap_int<4>>());
}

template <class A, class B>
void parts(A a, B b) {
  const A constant = a;
  const int high = random_below(A::width);
  const int low = random_below(high + 1);
  const int bit = random_below(B::width);
  SHOW(high);
  SHOW(low);
  SHOW(bit);
  A x = a;
  ap_uint<A::width> u = a;
  ap_uint<B::width> v = b;
  SHOW(A(constant.range(high, low)));
  SHOW(B(a.range(high, low)));
  SHOW(a.range(high, low).to_int());
  SHOW(static_cast<std::uint64_t>(a.range(high, low)));
  SHOW(u.range(high, low) + b);
  SHOW(b - u.range(high, low));
  SHOW(u.range(high, low) ^ v.range(bit, 0));
  SHOW(u.range(high, low) + 1);
  SHOW(u.range(high, low) >> 1);
  SHOW(a.range(high, low) < b);
  SHOW(a.range(high, low) == 1);
  SHOW(constant[high]);
  SHOW(B(a[high]));
  SHOW(~a[high]);
  SHOW(!a[high]);
  SHOW(a[high] + b);
  SHOW(b & a[high]);
  SHOW(a[high] ^ b[bit]);
  SHOW(a[high] + 1);
  SHOW(a[high] == b[bit]);
  SHOW(a[ap_uint<13>(high)] != 0);
  SHOW_X(x.range(high, low) = b.range(bit, 0));
  SHOW_X(x.range(high, low) = x.range(high - low, 0));
  SHOW_X(x.range(high, low) = b[bit]);
  SHOW_X(x[high] = b[bit]);
  SHOW_X(x[high] = x[low]);
}

template <class A, class B>
void pair() {
  for (int sample = 0; sample < kSamples; ++sample) {
    const A a = draw<A>();
    const B b = sample % 8 == 0 ? B(a) : draw<B>();  // random values are seldom equal
    SHOW(b);
    unary(a);
    SHOW(-a);
    arithmetic(a, b);
    assignments(a, b);
    parts(a, b);
  }
}

template <class A, class BuiltIn>
void with_built_in() {
  for (int sample = 0; sample < kSamples; ++sample) {
    const A a = draw<A>();
    const BuiltIn b = sample % 8 == 0 ? static_cast<BuiltIn>(a.to_int64()) : draw<BuiltIn>();
    SHOW(a);
    SHOW(b);
    arithmetic(a, b);
    arithmetic(b, a);
    assignments(a, b);
  }
}

#if SWEEP_DEPTH >= 2
enum Plain { kPlain = 5 };
enum Narrow : std::uint8_t { kNarrow = 200 };

// Nothing here may need a wider intermediate.
void widest() {
  for (int sample = 0; sample < kSamples; ++sample) {
    const auto a = draw<ap_uint<4096>>();
    const auto b = draw<ap_uint<4096>>();
    unary(a);
    assignments(a, draw<ap_uint<17>>());
    ap_uint<4096> x = a;
    SHOW_X(x += b);
    SHOW(a ^ b);
    SHOW(a < b);
    SHOW(a == 0);
  }
}
#endif

}  // namespace

void sweep() {
  pair<ap_int<27>, ap_uint<18>>();
#if SWEEP_DEPTH >= 1
  pair<ap_int<131>, ap_uint<100>>();
  with_built_in<ap_uint<17>, int>();
#endif
#if SWEEP_DEPTH >= 2
  pair<ap_uint<64>, ap_int<1>>();
  pair<ap_int<1>, ap_uint<1>>();
  pair<ap_uint<32>, ap_int<32>>();
  pair<ap_int<32>, ap_uint<31>>();
  pair<ap_uint<33>, ap_uint<31>>();
  pair<ap_int<63>, ap_uint<64>>();
  pair<ap_int<64>, ap_int<64>>();
  pair<ap_uint<65>, ap_uint<63>>();
  pair<ap_int<65>, ap_int<18>>();
  pair<ap_uint<128>, ap_int<128>>();
  pair<ap_int<128>, ap_uint<18>>();
  pair<ap_uint<129>, ap_uint<192>>();
  pair<ap_uint<18>, ap_int<257>>();
  pair<ap_uint<1026>, ap_uint<17>>();
  with_built_in<ap_int<9>, bool>();
  with_built_in<ap_uint<5>, signed char>();
  with_built_in<ap_int<9>, unsigned short>();
  with_built_in<ap_int<9>, unsigned>();
  with_built_in<ap_uint<32>, int>();
  with_built_in<ap_uint<40>, int>();
  with_built_in<ap_uint<64>, long>();
  with_built_in<ap_int<65>, unsigned long long>();
  with_built_in<ap_uint<129>, int>();
  arithmetic(draw<ap_uint<9>>(), kPlain);
  arithmetic(draw<ap_uint<9>>(), kNarrow);
  widest();
#endif
}

}  // namespace transcript
