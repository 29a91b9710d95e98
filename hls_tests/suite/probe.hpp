// Runs the top function's tasks on bounded streams, and watches the cores. probe.cpp is compiled for each
// build.
#pragma once

#include <cstdint>
#include <vector>

#include "case_file.hpp"
#include "timed_stream.hpp"

namespace modmill::suite {

constexpr int kManyCores = 4;

struct Observation {
  Words results;
  Clock finished = 0;               // when the collector took the last result word
  std::uint64_t control_trace = 0;  // a hash of the first core's control state and handshakes, clock by clock
  std::vector<std::uint8_t> final_state;  // all of that core's registers and RAMs, after the run
};

// `cores` is 1 or kManyCores. Whatever the cores do not initialise themselves starts as bytes of `garbage`.
Observation observe(const Case& test, int cores, std::uint8_t garbage = 0);

Plan plan_of(const Request& request);

}  // namespace modmill::suite
