#include "rsa/blinding.hpp"

#include <openssl/rand.h>

namespace modmill {
namespace {

constexpr int kUsesPerFactor = 32;

// The extra digit makes the bias of the reduction negligible.
FixedNumber random_form(const Montgomery& ring) {
  SecretBytes bytes(8 * (ring.digits() + 1));
  openssl::require(RAND_priv_bytes(bytes.data(), static_cast<int>(bytes.size())) == 1, "draw random bytes");
  return ring.to_form(fixed_from_bytes(bytes.data(), bytes.size(), ring.digits() + 1));
}

}  // namespace

// 1/r = s/(r s) for a random s. The product says nothing of r, so a variable-time inversion may see it.
void Blinder::renew() {
  const Montgomery& ring = key_->mod_n;
  for (;;) {
    const FixedNumber r = random_form(ring);
    const FixedNumber s = random_form(ring);
    const FixedNumber product = ring.from_form(ring.multiply(r, s));
    constant_time::declassify(product.data(), product.size() * sizeof product[0]);
    try {
      const BigNumber inverse = fixed_to_big(product).inverse_mod(key_->n);
      inverse_ = ring.multiply(ring.to_form(fixed_from_big(inverse, ring.digits())), s);
      factor_ = ring.public_power(r, key_->e);
      uses_left_ = kUsesPerFactor;
      return;
    } catch (const std::invalid_argument&) {
      continue;  // a multiple of a prime, which happens only if that prime is tiny
    }
  }
}

Blinded Blinder::blind(const FixedNumber& ciphertext) {
  const Montgomery& ring = key_->mod_n;
  if (uses_left_ == 0) {
    renew();
  } else {
    factor_ = ring.multiply(factor_, factor_);
    inverse_ = ring.multiply(inverse_, inverse_);
  }
  --uses_left_;
  return {ring.multiply(ciphertext, factor_), inverse_};
}

std::vector<Blinded> Blinder::blind(const std::vector<Bytes>& ciphertexts) {
  Blinder own(*key_);
  std::vector<Blinded> blinded;
  blinded.reserve(ciphertexts.size());
  for (const Bytes& bytes : ciphertexts) {
    blinded.push_back(own.blind(fixed_from_bytes(bytes.data(), bytes.size(), key_->mod_n.digits())));
  }
  return blinded;
}

std::optional<FixedNumber> check_and_unblind(const KeyMaterial& key, const Blinded& blinded,
                                             const FixedNumber& output) {
  const Montgomery& ring = key.mod_n;
  const FixedNumber root = bit_field(output, 0, 64 * ring.digits());
  const FixedNumber power = ring.from_form(ring.public_power(ring.to_form(root), key.e));
  // That the device erred is public.
  if (constant_time::declassified(are_equal(power, blinded.input)) == 0) return std::nullopt;
  return ring.multiply(root, blinded.unblinder);
}

}  // namespace modmill
