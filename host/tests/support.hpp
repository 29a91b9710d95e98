// GMP as the oracle of the host's tests.
#pragma once

#include <gmpxx.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <string>
#include <vector>

#include "accelerator/accelerator.hpp"
#include "catalogue/catalogue.hpp"

namespace modmill::testing {

inline mpz_class random_bits(unsigned long bits) {
  static gmp_randclass generator(gmp_randinit_default);  // its default seed, so that runs repeat
  return generator.get_z_bits(bits);
}

inline mpz_class random_odd(unsigned long bits) { return random_bits(bits) | 1 | mpz_class(1) << (bits - 1); }

inline mpz_class power(const mpz_class& base, const mpz_class& exponent, const mpz_class& modulus) {
  mpz_class result;
  mpz_powm(result.get_mpz_t(), base.get_mpz_t(), exponent.get_mpz_t(), modulus.get_mpz_t());
  return result;
}

inline Bytes to_bytes(const mpz_class& number) {
  Bytes bytes(mpz_sizeinbase(number.get_mpz_t(), 256));
  mpz_export(bytes.data(), nullptr, 1, 1, 0, 0, number.get_mpz_t());
  return bytes;
}

template <class Container>
mpz_class from_bytes(const Container& bytes) {
  mpz_class number;
  mpz_import(number.get_mpz_t(), bytes.size(), 1, 1, 0, 0, bytes.data());
  return number;
}

inline BigNumber to_big(const mpz_class& number) {
  const Bytes bytes = to_bytes(number);
  const BigNumber magnitude = BigNumber::from_bytes(bytes.data(), bytes.size());
  return number < 0 ? 0 - magnitude : magnitude;
}

inline mpz_class from_big(const BigNumber& number) {
  Bytes bytes(static_cast<std::size_t>(BN_num_bytes(number.get())));
  BN_bn2bin(number.get(), bytes.data());
  return from_bytes(bytes);
}

struct TestKey {
  TestKey(unsigned long p_bits, unsigned long q_bits, unsigned long exponent = 65537)
      : e(exponent), p(prime(p_bits)), q(prime(q_bits)), n(p * q), d(power(e, -1, (p - 1) * (q - 1))) {}

  [[nodiscard]] Key key() const {
    return Key::from_numbers({to_big(n), to_big(e), to_big(d), to_big(p), to_big(q)});
  }

  [[nodiscard]] std::vector<Bytes> random_ciphertexts(std::size_t count) const {
    std::vector<Bytes> ciphertexts(count);
    for (Bytes& ciphertext : ciphertexts) ciphertext = to_bytes(random_bits(5000) % n);
    return ciphertexts;
  }

  mpz_class e, p, q, n, d;

 private:
  // The top two bits are set, so that the modulus has the primes' combined length.
  [[nodiscard]] mpz_class prime(unsigned long bits) const {
    mpz_class candidate = mpz_class(3) << (bits - 2) | random_bits(bits - 3);
    do {
      mpz_nextprime(candidate.get_mpz_t(), candidate.get_mpz_t());
    } while (candidate % e == 1);
    return candidate;
  }
};

inline const EncryptionScheme kRaw = {EncryptionScheme::Padding::None};

inline void expect_decrypts(Accelerator& accelerator, const TestKey& key,
                            const std::vector<Bytes>& ciphertexts) {
  const Key loaded = key.key();
  const std::vector<Result> results = accelerator.decrypt(loaded, ciphertexts, kRaw);
  ASSERT_EQ(results.size(), ciphertexts.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    ASSERT_TRUE(results[i].ok()) << "item " << i << ": " << describe(results[i].failure);
    EXPECT_EQ(results[i].bytes.size(), loaded.bytes());
    EXPECT_EQ(from_bytes(results[i].bytes), power(from_bytes(ciphertexts[i]), key.d, key.n)) << "item " << i;
  }
}

inline std::vector<std::string> kernel_names() {
  std::vector<std::string> names;
  for (const KernelEntry& kernel : list_kernels()) names.push_back(kernel.name);
  return names;
}

template <class Call>
std::string error_of(Call call) {
  try {
    call();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

#define EXPECT_ERROR(statement, words) \
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, words, ::modmill::testing::error_of([&] { statement; }))

}  // namespace modmill::testing
