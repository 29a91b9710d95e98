// A processing element (figure 3): three units that work at the same time, in a ring through three RAMs.
//
//   numbers --> FFT operator --> spectra --> multiply-adder --> products
//      ^             ^              |              ^               |
//      |             +--------------|--------------|---------------+
//      +-------- reducer <----------+         shared RAM
#pragma once

#include "common/consumer.hpp"
#include "fmle/instruction.hpp"
#include "fmle/memories.hpp"
#include "fmle/multiply_adder.hpp"
#include "fmle/reducer.hpp"
#include "fmle/residue.hpp"
#include "fmle/transform.hpp"

namespace modmill {
namespace fmle {

template <class S>
class Pe {
 public:
  struct Input {
    bool start;
    Instruction instruction;
    Residue<S> shared;  // answers the shared_read of the clock before
    Access number_read;
    Access number_write;
    DigitPair<S> digits;
  };
  struct Output {
    Access shared_read;
    Access shared_write;
    Quad<S> transformed;
    DigitPair<S> digits;  // answers the number_read of the clock before
  };

  Output output() const {
#pragma HLS INLINE
    return {multiply_adder_.shared_read(), transform_.shared_write(), transform_.result(), numbers_.pair()};
  }

  // A bit for each unit that is reading.
  unsigned activity() const {
#pragma HLS INLINE
    return (transform_.running() ? 1U : 0U) | (multiply_adder_.running() ? 2U : 0U) |
           (reducer_.running() ? 4U : 0U);
  }

  void reset() {
#pragma HLS INLINE
    transform_.reset();
    multiply_adder_.reset();
    reducer_.reset();
  }

  MODMILL_MODULE void step(const Input& input) {
#pragma HLS INLINE
    const Access number_read =
        either(transform_.number_read(), either(reducer_.number_read(), input.number_read));
    const Access number_write = either(input.number_write, reducer_.number_write());
    const DigitPair<S> digits = input.number_write.enable ? input.digits : reducer_.result();
    const Access spectrum_read = either(reducer_.spectrum_read(), multiply_adder_.spectrum_read());
    const Access spectrum_write = transform_.spectrum_write();
    const Quad<S> transformed = transform_.result();
    const Access product_read = either(transform_.product_read(), multiply_adder_.product_read());
    const Access product_write = multiply_adder_.product_write();
    const Residue<S> product = multiply_adder_.result();
    const bool transforms_number = transform_.number_read().enable;
    const bool transforms_product = transform_.product_read().enable;

    const Instruction& instruction = input.instruction;
    transform_.step(input.start && is_transform(instruction.op), instruction, numbers_, products_);
    multiply_adder_.step(input.start && is_multiply(instruction.op), instruction, spectra_, products_,
                         input.shared);
    reducer_.step(input.start && is_reduce(instruction.op), instruction, spectra_, numbers_);

    numbers_.step(number_read, transforms_number, number_write, digits);
    spectra_.step(spectrum_read, spectrum_write, transformed);
    products_.step(product_read, transforms_product, product_write, product);
  }

 private:
  Transform<S> transform_;
  MultiplyAdder<S> multiply_adder_;
  Reducer<S> reducer_;
  NumberRam<S> numbers_;
  SpectrumRam<S, kSpectra> spectra_;
  ProductRam<S> products_;
};

}  // namespace fmle
}  // namespace modmill
