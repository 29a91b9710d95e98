// The toy core's instructions, and what it does for each operation.
#pragma once

#include <cstdint>

#include "common/listing.hpp"
#include "toy/plan.hpp"

namespace modmill {
namespace toy {

enum class Op : std::uint8_t {
  Idle,
  ReadModulus,
  ReadExponent,
  Read,    // R0 = R1, and R1 = the next number on the input
  Preset,  // R1 = 1
  Swap,    // R0 and R1, if the exponent's present bit is set
  NextBit,
  Multiply,  // R1 = R0 R1 mod n
  Square,    // R0 = R0 R0 mod n
  Move,      // R0 = R1
  Send,      // R0
  Clear,
};

using Code = Listing<Op, 32>;

struct Program {
  static constexpr Code listing() {
    Code run;
    run.begin(Operation::MulMod);
    run(Op::ReadModulus);
    run(Op::Read);
    run(Op::Read);
    run(Op::Multiply);
    run(Op::Move);
    run(Op::Send);
    run.finish();

    // The Montgomery ladder: R1 = R0 x throughout.
    run.begin(Operation::PowMod);
    run(Op::ReadModulus);
    run(Op::ReadExponent);
    run(Op::Preset);
    run(Op::Read);
    run.repeat(kLadderSteps);
    run(Op::Swap);
    run(Op::Multiply);
    run(Op::Square);
    run(Op::Swap);
    run(Op::NextBit);
    run.end();
    run(Op::Send);
    run.finish();

    run.begin(Operation::Wipe);
    run(Op::Clear);
    run.finish();
    return run;
  }
};

}  // namespace toy
}  // namespace modmill
