// What each operation must return, by GMP.
#pragma once

#include <gmpxx.h>

#include <array>

#include "common/job.hpp"

namespace modmill::suite {

inline int bit_length(const mpz_class& x) {
  return x == 0 ? 0 : static_cast<int>(mpz_sizeinbase(x.get_mpz_t(), 2));
}

inline mpz_class power_of_two(int exponent) { return mpz_class(1) << static_cast<mp_bitcnt_t>(exponent); }

inline mpz_class power_mod(const mpz_class& base, const mpz_class& exponent, const mpz_class& modulus) {
  mpz_class power;
  mpz_powm(power.get_mpz_t(), base.get_mpz_t(), exponent.get_mpz_t(), modulus.get_mpz_t());
  return power;
}

// Polynomials over GF(2), by Horner's rule.
inline mpz_class binary_product(const mpz_class& x, const mpz_class& y, const mpz_class& modulus) {
  mpz_class product = 0;
  for (int bit = bit_length(y) - 1; bit >= 0; --bit) {
    product <<= 1;
    if (bit_length(product) == bit_length(modulus)) product ^= modulus;
    if (mpz_tstbit(y.get_mpz_t(), bit) != 0) product ^= x;
  }
  return product;
}

// One modulus and its exponent, or two under CRT. They need not be primes, only coprime.
struct Key {
  std::array<mpz_class, 2> moduli = {1, 1};
  std::array<mpz_class, 2> exponents;
};

inline mpz_class expected_result(Operation operation, const Key& key, const mpz_class& x,
                                 const mpz_class& y) {
  const auto& [p, q] = key.moduli;
  if (operation == Operation::MulMod) return x * y % p;
  if (operation == Operation::MulBinary) return binary_product(x, y, p);
  mpz_class mod_p = power_mod(x, key.exponents[0], p);
  if (operation == Operation::PowMod) return mod_p;
  const mpz_class mod_q = power_mod(x, key.exponents[1], q);
  return mod_q + q * ((mod_p - mod_q % p + p) * power_mod(q, -1, p) % p);  // Garner
}

}  // namespace modmill::suite
