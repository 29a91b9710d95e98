// What the fips core does for each operation. The order of the loads is the order of a key record.
//
// Each multiply or square is one run of the paper's Algorithm 4, target = left right / R mod N:
//   lines 1-7, 12-15 and formulas 3-5   scan.hpp: which words meet in column i
//   lines 8-9                           scan.hpp: the Quotient and Cancel terms
//   lines 10, 16-17, 19                 accumulator.hpp
//   lines 20-22                         subtractor.hpp
#pragma once

#include "common/listing.hpp"
#include "fips/instruction.hpp"
#include "fips/plan.hpp"

namespace modmill {
namespace fips {

using Code = Listing<Instruction, 96>;

// The Montgomery ladder keeps R1 = R0 x, with one product and one square whatever the bit.
constexpr void ladder(Code& run) {
  run.repeat(kExponentBits);
  run(next_bit());
  run(multiply(kRNotBit, kR0, kR1));
  run(square(kRBit));
  run.end();
}

// The paper's L_R, with x in R1. Variable time: a group skips the product if all its bits are 0.
constexpr void left_to_right(Code& run) {
  run.repeat(kExponentBits);
  run(next_bit());
  run(square(kR0));
  run.when(kAnyBitSet);
  run(multiply_if_bit(kR0, kR0, kR1));
  run.end();
  run.end();
}

constexpr void load_key(Code& run) {
  run(load(kModulus));
  run(load(kInverse));
  run(load(kConstant));  // R^2 mod N
}

constexpr void for_each_job(Code& run, int jobs, Instruction instruction) {
  run.repeat_fixed(jobs);
  run(instruction);
  run(next_job());
  run.end();
}

constexpr void multiply_mod(Code& run, int jobs, Operation operation, Field field) {
  run.begin(operation);
  run.repeat_fixed(jobs);
  load_key(run);
  run(load(kR0));
  run(load(kR1));
  run(next_job());
  run.end();
  run(multiply(kR0, kConstant, kR0, field));  // x R
  run(multiply(kR0, kR0, kR1, field));        // x y
  for_each_job(run, jobs, store_r0());
  run.finish();
}

constexpr void power_mod(Code& run, int jobs, Schedule schedule) {
  run.begin(Operation::PowMod);
  run.repeat_fixed(jobs);
  load_key(run);
  run(load(kExponent));
  run(set_one(kR0));
  run(load(kR1));
  run(next_job());
  run.end();
  run(multiply(kR0, kConstant, kR0));  // R
  run(multiply(kR1, kConstant, kR1));  // x R
  if (schedule == Schedule::Ladder) {
    ladder(run);
  } else {
    left_to_right(run);
  }
  for_each_job(run, jobs, set_one(kConstant));
  run(multiply(kR0, kConstant, kR0));  // x^e
  for_each_job(run, jobs, store_r0());
  run.finish();
}

constexpr void wipe(Code& run, int jobs) {
  run.begin(Operation::Wipe);
  run.repeat_fixed(jobs);
  run(clear(kModulus));
  run(clear(kInverse));
  run(clear(kConstant));
  run(clear(kExponent));
  run(clear(kR0));
  run(clear(kR1));
  run(clear(kScratch));
  run(next_job());
  run.end();
  // Zeros flush the exponent bits and every pipeline register. The DSPs run in either field.
  run(next_bit());
  run(multiply(kR0, kR0, kR1, Field::Binary));
  run.finish();
}

template <class Build>
struct Program {
  static constexpr Code listing() {
    constexpr Params kParams = Build::params();
    Code run;
    multiply_mod(run, kParams.jobs, Operation::MulMod, Field::Prime);
    multiply_mod(run, kParams.jobs, Operation::MulBinary, Field::Binary);
    power_mod(run, kParams.jobs, kParams.schedule);
    wipe(run, kParams.jobs);
    return run;
  }
};

}  // namespace fips
}  // namespace modmill
