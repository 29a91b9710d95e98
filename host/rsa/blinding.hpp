// The guards round a device's private operation: it sees c r^e for a random r, and its answer is released
// only if the public exponent takes it back there.
#pragma once

#include <optional>
#include <vector>

#include "rsa/key_material.hpp"
#include "rsa/scheme.hpp"
#include "secret/fixed_number.hpp"

namespace modmill {

struct Blinded {
  FixedNumber input;      // c r^e mod n
  FixedNumber unblinder;  // 1/r, in Montgomery form
};

// For one thread. As in OpenSSL, r is squared at each use and drawn afresh after 32.
class Blinder {
 public:
  explicit Blinder(const KeyMaterial& key) : key_(&key) {}

  Blinded blind(const FixedNumber& ciphertext);
  // Threads may call this one at once.
  std::vector<Blinded> blind(const std::vector<Bytes>& ciphertexts);

 private:
  void renew();

  const KeyMaterial* key_;
  FixedNumber factor_;  // r^e and 1/r, in Montgomery form
  FixedNumber inverse_;
  int uses_left_ = 0;
};

// c^d, if the device's `output`, of any width, is right. A wrong one could give away a prime (Boneh, DeMillo
// and Lipton, "On the Importance of Checking Cryptographic Protocols for Faults").
std::optional<FixedNumber> check_and_unblind(const KeyMaterial& key, const Blinded& blinded,
                                             const FixedNumber& output);

}  // namespace modmill
