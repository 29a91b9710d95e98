// The guards round a device's private operation: it sees c r^e for a random r, and its answer is released
// only if the public exponent takes it back there.
#pragma once

#include <unistd.h>

#include <mutex>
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

// As in OpenSSL, each thread has its own r, which is squared at each use and drawn afresh after 32.
class Blinder {
 public:
  explicit Blinder(const KeyMaterial& key) : key_(&key) {}

  // Threads may call it at once.
  std::vector<Blinded> blind(const std::vector<Bytes>& ciphertexts);

 private:
  struct Pair {  // in Montgomery form
    FixedNumber factor, inverse;
  };
  // Lent to one thread at a time, and kept between runs.
  struct Sequence {
    std::vector<Pair> fresh;  // r and 1/r
    Pair current;             // r^e and 1/r
    int uses_left = 0;
    pid_t process = getpid();  // a forked child must not repeat its parent's factors
  };

  Sequence borrow();
  void advance(Sequence& sequence) const;
  [[nodiscard]] std::vector<Pair> draw_pairs() const;

  const KeyMaterial* key_;
  std::mutex mutex_;
  std::vector<Sequence> idle_;
};

// c^d, if the device's `output`, of any width, is right. A wrong one could give away a prime (Boneh, DeMillo
// and Lipton, "On the Importance of Checking Cryptographic Protocols for Faults").
std::optional<FixedNumber> check_and_unblind(const KeyMaterial& key, const Blinded& blinded,
                                             const FixedNumber& output);

}  // namespace modmill
