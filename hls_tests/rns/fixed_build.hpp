// A build named by template arguments, for tests that need many.
#pragma once

#include "rns/plan.hpp"

namespace modmill::rns {

template <int OperandBits, int R, int Fold = 1, int DeltaBits = 11, int Timing = 1>
struct FixedBuild {
  static constexpr Word kId = 1;
  static constexpr Params params() { return {OperandBits, R, Fold, DeltaBits, Timing}; }
};

}  // namespace modmill::rns
