// What differs between the consumers of the kernel source. Only primitives in common/ test these macros:
//
//   __SYNTHESIS__      Vitis HLS synthesis
//   MODMILL_OPEN_FLOW  translation to Verilog
//   MODMILL_FAST_SIM   the `sim` device
//   none               C simulation on Xilinx's headers, which also checks every declared assumption
#pragma once

#if defined(__SYNTHESIS__) || defined(MODMILL_OPEN_FLOW) || defined(MODMILL_FAST_SIM)
#define MODMILL_CHECKS 0
#define MODMILL_ASSERT(condition, message) static_cast<void>(0)
#else
#include <stdexcept>
#define MODMILL_CHECKS 1
#define MODMILL_ASSERT(condition, message) \
  ((condition) ? static_cast<void>(0) : throw std::logic_error(message))
#endif

// Marks the step() of a class that the open flow keeps as a Verilog module of its own. The translator finds
// the mark, and Ram's, by the name of the section.
#ifdef MODMILL_OPEN_FLOW
#define MODMILL_MODULE __attribute__((section("modmill_module")))
#else
#define MODMILL_MODULE
#endif
