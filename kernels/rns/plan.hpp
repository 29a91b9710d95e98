// The sizes of an `rns` build and the layout of its key record. Plain C++14, shared with the host.
//
// Channel c lives in slot c / units of unit c % units. A key record holds, in this order:
//
//   deltas     slot, unit          m_c = 2^r - delta_c
//   weights    channels + 1        of the limb channel (binary_output.hpp)
//   modulus    limbs
//   exponent   digits, top first   PowMod only
//   inverses   slot, row, unit     channels + 1 rows: 1/m_j in sweep order, then -1
//   constants  slot, row, unit     the rows from kFirstConstant on
//
// Each entry of the last two is value_words() words.
#pragma once

#include <cstdint>

#include "common/job.hpp"
#include "common/math.hpp"

namespace modmill {
namespace rns {

struct Params {
  int operand_bits;
  int r;
  int fold;
  int delta_bits;
  int timing;
};

constexpr int kLimbBits = 24;
constexpr int kMaxWindowBits = 5;

// With these bits above the operand width, M >= 2^(operand_bits + 3), which keeps products below 2N.
constexpr int kHeadroomBits = 4;

constexpr int fewest_channels(const Params& p) { return ceil_div(p.operand_bits + kHeadroomBits, p.r); }
constexpr int units(const Params& p) { return ceil_div(fewest_channels(p), p.fold); }
constexpr int slots(const Params& p) { return ceil_div(fewest_channels(p), units(p)); }
constexpr int channels(const Params& p) { return units(p) * slots(p); }
constexpr int limbs(const Params& p) { return ceil_div(p.operand_bits, kLimbBits); }
constexpr int value_words(const Params& p) { return ceil_div(p.r, 32); }

// Bits after the point of each xi / 2^r that a reduction factor is estimated from: together the channels
// lose less than 1/8.
constexpr int fraction_bits(const Params& p) { return bits_for(channels(p)) + 3; }

// A channel's right-hand operands. With I = 1/M_i, a number V is held as xi = V I mod m_i.
enum class Row : std::uint8_t {
  PowerZero,  // the window table: 2^kMaxWindowBits powers
  PowerOne,
  X = 1 << kMaxWindowBits,
  // Constants from the key record, all modulo m_i:
  OmegaFactor,  // W = -M_i / N
  U,            // I (M_i + N W) / m_i, an exact division
  MinusN,       // -N I
  One,          // 1
  Shift,        // 2^-kLimbBits
  LimbIn,       // I 2^-kLimbBits
  LimbOut,      // -I 2^-kLimbBits
  Unshift,      // 2^(kLimbBits limbs)
  XiOfOne,      // xi of 1
  XiOfM,        // xi of M mod N
  XiOfMSquare,  // xi of M^2 mod N
  Sweep,        // one row a channel, in sweep order: N I / m_j, and 0 for j = i
  // Instructions only:
  Digit,      // the power that the current exponent digit names
  NextPower,  // the first power that has not been written
  None,
};
constexpr int kFirstConstant = static_cast<int>(Row::OmegaFactor);

constexpr int rows(const Params& p) { return static_cast<int>(Row::Sweep) + channels(p); }

// The channel whose xi reaches `unit` at `step` of a sweep: each slot in turn goes once round the ring.
constexpr int swept_channel(const Params& p, int unit, int step) {
  return step / units(p) * units(p) + (unit + step) % units(p);
}

enum SettingName : std::uint8_t { kWindowBits, kDigits, kDigitsAfterFirst, kPowersAfterFirst };

// The fixed window that needs the fewest products.
constexpr Word window_bits(Word exponent_bits) {
  if (exponent_bits <= 4) return 1;
  if (exponent_bits <= 24) return 2;
  if (exponent_bits <= 96) return 3;
  return exponent_bits <= 320 ? 4 : kMaxWindowBits;
}

constexpr int most_digits(const Params& p) {
  return larger(320 / 4, ceil_div(p.operand_bits, kMaxWindowBits));
}

// A narrower request runs in the build's whole base, at the build's cycle count for each product.
constexpr Plan plan(const Params& p, const Request& request) {
  Plan plan;
  if (request.operation == Operation::Wipe) {
    plan.settings[kDigits] = static_cast<Word>(most_digits(p));
    return plan;
  }
  if (request.operation != Operation::MulMod && request.operation != Operation::PowMod) {
    return refusal(Status::UnsupportedOperation);
  }
  if (!fits(request, p.operand_bits)) return refusal(Status::UnsupportedWidth);
  const int values = channels(p) * (channels(p) + 1 + rows(p) - kFirstConstant);
  plan.key_words = static_cast<Word>(2 * channels(p) + 1 + limbs(p) + values * value_words(p));
  plan.limb_bits = kLimbBits;
  plan.operand_limbs = static_cast<Word>(limbs(p));
  plan.result_limbs = plan.operand_limbs;
  plan.products = 2;
  if (request.operation == Operation::PowMod) {
    const Word window = window_bits(request.exponent_bits);
    const Word digits = larger<Word>(ceil_div(request.exponent_bits, window), 1);
    plan.settings[kWindowBits] = window;
    plan.settings[kDigits] = digits;
    plan.settings[kDigitsAfterFirst] = digits - 1;
    plan.settings[kPowersAfterFirst] = (Word{1} << window) - 2;
    plan.key_words += digits;
    plan.products += plan.settings[kPowersAfterFirst] + (digits - 1) * (window + 1);
  }
  return plan;
}

}  // namespace rns
}  // namespace modmill
