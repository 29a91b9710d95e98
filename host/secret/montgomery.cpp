#include "secret/montgomery.hpp"

namespace modmill {
namespace {

__extension__ using Wide = unsigned __int128;

std::uint64_t low(Wide value) { return static_cast<std::uint64_t>(value); }
std::uint64_t high(Wide value) { return static_cast<std::uint64_t>(value >> 64); }

// a += b & mask; returns the carry.
std::uint64_t add_masked(FixedNumber& a, const FixedNumber& b, constant_time::Mask mask) {
  std::uint64_t carry = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Wide sum = Wide{a[i]} + (b[i] & mask) + carry;
    a[i] = low(sum);
    carry = high(sum);
  }
  return carry;
}

// a -= b; returns the borrow.
std::uint64_t subtract_from(FixedNumber& a, const FixedNumber& b) {
  std::uint64_t borrow = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Wide difference = Wide{a[i]} - b[i] - borrow;
    a[i] = low(difference);
    borrow = high(difference) & 1;
  }
  return borrow;
}

}  // namespace

Montgomery::Montgomery(const BigNumber& modulus)
    : modulus_(fixed_from_big(modulus, digits_for(modulus.bits()))),
      r_squared_(
          fixed_from_big(BigNumber::power_of_two(static_cast<int>(128 * digits())) % modulus, digits())) {
  // m is its own inverse mod 8, and each Newton step doubles the bits that are right.
  std::uint64_t inverse = modulus_[0];
  for (int bits = 3; bits < 64; bits *= 2) inverse *= 2 - modulus_[0] * inverse;
  negated_inverse_ = {0 - inverse};
}

void Montgomery::reduce_once(FixedNumber& number, std::uint64_t carry) const {
  const std::uint64_t borrow = subtract_from(number, modulus_);
  add_masked(number, modulus_, constant_time::mask_from_bit(borrow & ~carry));
}

// Finely integrated operand scanning. The running sum, top R + sum, stays below a + m < 2R, and ends below
// 2m.
FixedNumber Montgomery::multiply(const FixedNumber& a, const FixedNumber& b) const {
  const std::size_t size = digits();
  FixedNumber sum(size);
  std::uint64_t top = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const std::uint64_t digit = b[i];
    Wide product = Wide{a[0]} * digit + sum[0];
    const std::uint64_t quotient = low(product) * negated_inverse_[0];
    Wide reduced = Wide{modulus_[0]} * quotient + low(product);
    for (std::size_t j = 1; j < size; ++j) {
      product = Wide{a[j]} * digit + sum[j] + high(product);
      reduced = Wide{modulus_[j]} * quotient + low(product) + high(reduced);
      sum[j - 1] = low(reduced);
    }
    const Wide last = Wide{top} + high(product) + high(reduced);
    sum[size - 1] = low(last);
    top = high(last);
  }
  reduce_once(sum, top);
  return sum;
}

FixedNumber Montgomery::add(const FixedNumber& a, const FixedNumber& b) const {
  FixedNumber sum = a;
  const std::uint64_t carry = add_masked(sum, b, ~constant_time::Mask{0});
  reduce_once(sum, carry);
  return sum;
}

FixedNumber Montgomery::subtract(const FixedNumber& a, const FixedNumber& b) const {
  FixedNumber difference = a;
  const std::uint64_t borrow = subtract_from(difference, b);
  add_masked(difference, modulus_, constant_time::mask_from_bit(borrow));
  return difference;
}

// Horner's rule in base R.
FixedNumber Montgomery::to_form(const FixedNumber& number) const {
  const std::size_t width = 64 * digits();
  const auto piece = [&](std::size_t i) { return multiply(bit_field(number, i * width, width), r_squared_); };
  std::size_t index = (number.size() - 1) / digits();
  FixedNumber form = piece(index);
  while (index-- > 0) form = add(multiply(form, r_squared_), piece(index));
  return form;
}

FixedNumber Montgomery::from_form(const FixedNumber& form) const {
  FixedNumber one(digits());
  one[0] = 1;
  return multiply(form, one);
}

FixedNumber Montgomery::public_power(const FixedNumber& form, const BigNumber& exponent) const {
  FixedNumber power = form;
  for (int bit = exponent.bits() - 2; bit >= 0; --bit) {
    power = multiply(power, power);
    if (exponent.bit(bit)) power = multiply(power, form);
  }
  return power;
}

}  // namespace modmill
