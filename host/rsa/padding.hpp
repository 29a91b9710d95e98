// Between messages and modulus-sized blocks.
#pragma once

#include "rsa/key.hpp"
#include "rsa/scheme.hpp"

namespace modmill {

// Throw std::invalid_argument if the key is too small for the scheme.
void check_scheme(const Key& key, const EncryptionScheme& scheme);
void check_scheme(const Key& key, const SignatureScheme& scheme);

// `ciphertext` and `block`, its decryption, are key.bytes() long. Constant-time up to the result.
Result unpad(const Key& key, const EncryptionScheme& scheme, const Bytes& ciphertext, SecretBytes block);

// The block to sign, for a message or a digest of the right size.
Bytes pad(const Key& key, const SignatureScheme& scheme, const Bytes& item);

}  // namespace modmill
