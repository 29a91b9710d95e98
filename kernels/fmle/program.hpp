// The algorithms of Dai, Chen, Cheung and Koç, "FFT-Based McLaughlin's Montgomery Exponentiation without
// Conditional Selections". "Step" refers to its Algorithm 4 (FMLM), "line" to its Algorithm 5 (FMLE).
//
// Instructions start in the order written and overlap as far as their data allow (scheduler.hpp), so work
// that is off the critical path stands where its unit would otherwise be idle.
#pragma once

#include "common/job.hpp"
#include "fmle/instruction.hpp"
#include "fmle/plan.hpp"
#include "fmle/scheduler.hpp"

namespace modmill {
namespace fmle {

template <class S>
struct Program {
  using Code = Scheduler<S>;

  // Section 8 lets m exceed r, which saves its two long additions.
  static constexpr Op kReduceM = S::kThreeN ? Op::ReduceCarrySave : Op::ReduceExactly;

  // The end of step 1, and step 2: from the product CT(x) . N' to A = CT(a), for a = x n' mod r.
  static constexpr void transform_a(Code& code, Pes pes, Shared forward_to) {
    code(ict(pes));
    code(reduce(Op::ReduceCarrySave, pes));
    code(ct(pes, Number::Quotient, Spectrum::Quotient, forward_to));
  }

  // The end of step 3, to step 9: from the product M' and the transforms of x and y to x = x y / r mod n.
  static constexpr void finish_product(Code& code, Pes pes, Shared y_hat, Op reduce_m = kReduceM) {
    code(ict(pes));                                                               // step 3: m'
    code(multiply(pes, Wrap::Negacyclic, Spectrum::XHat, y_hat));                 // step 5: NCT(x) . NCT(y)
    code(reduce(reduce_m, pes));                                                  // step 4: m
    code(nct(pes, Number::Quotient, Spectrum::Quotient));                         // step 5: NCT(m)
    code(multiply_add(pes, Wrap::Negacyclic, Spectrum::Quotient, Shared::NHat));  // step 5: + NCT(m) . N^
    code(inct(pes));                                                              // step 5: g'
    code(reduce(Op::ReduceAndHalve, pes));                                        // steps 6 to 9
  }

  // From the product CT(x) . N' to M', given CT(y) in the shared RAM.
  static constexpr void multiply_in_y(Code& code, Pes pes) {
    if (S::kAllAtOnce) {
      code(multiply_again(pes, Wrap::Cyclic, Shared::Y));  // equation 22
    } else {
      transform_a(code, pes, Shared::None);
      code(multiply(pes, Wrap::Cyclic, Spectrum::Quotient, Shared::Y));  // step 3: CT(a) . CT(y)
    }
  }

  // x = FMLM(x, y) on PE A: 9 transforms, or 7 all at once.
  static constexpr void general_product(Code& code) {
    code(ct(Pes::A, Number::X, Spectrum::X));
    code(multiply(Pes::A, Wrap::Cyclic, Spectrum::X, Shared::NPrime));  // step 1
    code(ct(Pes::A, Number::Y, Spectrum::Quotient, Shared::Y));
    multiply_in_y(code, Pes::A);
    code(nct(Pes::A, Number::X, Spectrum::XHat));
    code(nct(Pes::A, Number::Y, Spectrum::X, Shared::YHat));
    finish_product(code, Pes::A, Shared::YHat);
  }

  // x = FMLM(x, y), given a = CT(y n' mod r) and NCT(y): equations 19 and 20, 5 transforms.
  static constexpr void common_multiplicand_product(Code& code, Pes pes, Shared a, Shared y_hat,
                                                    Op reduce_m = kReduceM) {
    code(ct(pes, Number::X, Spectrum::X));
    code(multiply(pes, Wrap::Cyclic, Spectrum::X, a));
    code(nct(pes, Number::X, Spectrum::XHat));
    finish_product(code, pes, y_hat, reduce_m);
  }

  // Both PEs multiply their value by that of one of them, which forwards its transforms and so squares:
  // 7 transforms each, or 5 all at once. This is figure 9, a step of the ladder.
  static constexpr void square_and_multiply(Code& code, Pes pes) {
    code(ct(pes, Number::X, Spectrum::X, Shared::Y));
    code(multiply(pes, Wrap::Cyclic, Spectrum::X, Shared::NPrime));  // step 1
    code(nct(pes, Number::X, Spectrum::XHat, Shared::YHat));
    multiply_in_y(code, pes);
    finish_product(code, pes, Shared::YHat);
  }

  // Lines 10 and 11, as in figure 4: PE A squares y and forwards A, so that PE B needs only 5 transforms.
  static constexpr void right_to_left_step(Code& code) {
    constexpr Pes kPes = Pes::AAndBIfBitSet;
    if (S::kAllAtOnce) return square_and_multiply(code, kPes);  // there is no A to forward
    code(ct(kPes, Number::X, Spectrum::X));
    code(multiply(Pes::A, Wrap::Cyclic, Spectrum::X, Shared::NPrime));  // step 1
    code(nct(kPes, Number::X, Spectrum::XHat, Shared::YHat));
    transform_a(code, Pes::A, Shared::Y);
    code(multiply(kPes, Wrap::Cyclic, Spectrum::X, Shared::Y));  // equation 19
    finish_product(code, kPes, Shared::YHat);
  }

  // Line 13. With m below r the result is at most n under either bound, and it is n only in place of 0.
  static constexpr void leave_montgomery_form(Code& code, Pes pes) {
    common_multiplicand_product(code, pes, Shared::NPrime, Shared::One, Op::ReduceExactly);
    for (int job = 0; job < S::kJobs; ++job) {
      code.only(job);
      code(plain(Op::Compare, pes));
      code(plain(Op::Emit, pes));  // line 14
    }
  }

  // Lines 4 and 5: the transforms of the key's constants.
  static constexpr void load_key(Code& code) {
    code(load(Pes::Both, Number::Modulus));
    code(nct(Pes::A, Number::Modulus, Spectrum::X, Shared::NHat));
    code(load(Pes::A, Number::X));
    code(ct(Pes::A, Number::X, Spectrum::X, Shared::NPrime));
    code(load(Pes::A, Number::Y));
    code(nct(Pes::A, Number::Y, Spectrum::X, Shared::R1Hat));
    code(load(Pes::A, Number::Quotient));
    code(ct(Pes::A, Number::Quotient, Spectrum::X, Shared::R2));
  }

  // Algorithm 5, or figure 8. PE A holds y and PE B holds t.
  static constexpr void exponentiate(Code& code) {
    for (int job = 0; job < S::kJobs; ++job) {
      code.only(job);
      code(plain(Op::Rewind));
      code.repeat(kExponentWords);
      code(plain(Op::LoadExponentWord));
      code.end();
      code(plain(Op::Rewind));
      load_key(code);
      code(load(Pes::B, Number::X));  // line 7: t = r0
      code(load(Pes::A, Number::X));  // line 6: y = x
    }
    code.all_jobs();
    common_multiplicand_product(code, Pes::A, Shared::R2, Shared::R1Hat);  // line 8: y = FMLM(y, r1)
    code.repeat(kExponentBits);                                            // line 9
    code(plain(Op::NextBit));
    if (S::kLadder) {
      square_and_multiply(code, Pes::Both);  // a set bit forwards y, a clear one t
    } else {
      right_to_left_step(code);
    }
    code.end();
    leave_montgomery_form(code, Pes::B);
  }

  // x y / r, then times r^3 / r, then out of Montgomery form. The key record has r^3 in place of r1.
  static constexpr void multiply_modulo(Code& code) {
    for (int job = 0; job < S::kJobs; ++job) {
      code.only(job);
      load_key(code);
      code(load(Pes::A, Number::X));
      code(load(Pes::A, Number::Y));
    }
    code.all_jobs();
    general_product(code);
    common_multiplicand_product(code, Pes::A, Shared::R2, Shared::R1Hat);
    leave_montgomery_form(code, Pes::A);
  }

  // Clears the numbers, then sends their zeros through every unit into every vector.
  static constexpr void wipe(Code& code) {
    code.all_jobs();
    code(plain(Op::Rewind));
    code.repeat_fixed(S::kExponentWordsHeld);
    code(plain(Op::ClearExponentWord));
    code.end();
    code(plain(Op::Rewind));
    code(plain(Op::NextBit));
    for (int number = 0; number < kNumbers; ++number) {
      code(plain(Op::Clear, Pes::Both, static_cast<Number>(number)));
    }
    for (int slot = 0; slot < static_cast<int>(Shared::One); ++slot) {
      code(ct(Pes::Both, Number::Modulus, static_cast<Spectrum>(slot % kSpectra), static_cast<Shared>(slot)));
    }
    code(multiply(Pes::Both, Wrap::Negacyclic, Spectrum::X, Shared::YHat));
    code(multiply(Pes::Both, Wrap::Cyclic, Spectrum::X, Shared::YHat));
    code(multiply_add(Pes::Both, Wrap::Cyclic, Spectrum::X, Shared::YHat));
    code(ict(Pes::Both));
    code(reduce(Op::ReduceExactly, Pes::Both));
    code(plain(Op::Compare));
  }

  static constexpr typename Code::Code listing() {
    Code code;
    code.begin(Operation::PowMod);
    exponentiate(code);
    code.finish();
    code.begin(Operation::MulMod);
    multiply_modulo(code);
    code.finish();
    code.begin(Operation::Wipe);
    wipe(code);
    code.finish();
    return code.listing;
  }
};

}  // namespace fmle
}  // namespace modmill
