// The top modules that the open flow puts around a kernel's core and its multiplier.
#pragma once

#include "common/consumer.hpp"
#include "common/job.hpp"

namespace modmill {
namespace open_flow {

// A core between two ready/valid streams. It advances on the clocks on which both of its transfers can
// happen.
template <class Core>
class CoreUnit {
 public:
  struct Input {
    bool in_valid;
    Word in_data;
    bool out_ready;
  };
  struct Output {
    bool in_ready;
    bool out_valid;
    Word out_data;
    bool done;  // the last clock of a group
  };

  MODMILL_MODULE Output step(const Input& ports) {
    const bool out_valid = core_.has_output() && !sent_;
    const bool out_clear = !out_valid || ports.out_ready;
    const bool advance = out_clear && (!core_.wants_input() || ports.in_valid);
    const Output output = {core_.wants_input() && out_clear, out_valid, out_valid ? core_.output() : 0,
                           core_.done() && advance};
    sent_ = core_.has_output() && out_clear && !advance;
    // clock_core() passes 0 on the clocks without input.
    if (advance) core_.step(core_.wants_input() ? ports.in_data : 0);
    return output;
  }

  void reset() {
    core_.reset();
    sent_ = false;
  }

 private:
  Core core_;
  // The output word has left, but the core still waits for its input. So out_valid never depends on in_valid.
  bool sent_ = false;
};

// A core as clock_core() steps it under Vitis, where a stall lies on no feedback loop.
template <class Core>
class LoopUnit {
 public:
  struct Output {
    bool wants_input;
    bool has_output;
    Word out_data;
    bool done;
  };

  MODMILL_MODULE Output step(Word input) {
    const Output output = {core_.wants_input(), core_.has_output(), core_.output(), core_.done()};
    core_.step(input);
    return output;
  }

  void reset() { core_.reset(); }

 private:
  Core core_;
};

template <class Core>
class MultiplierUnit {
  using Multiplier = typename Core::Multiplier;

 public:
  MODMILL_MODULE typename Multiplier::Output step(const typename Multiplier::Input& ports) {
    const typename Multiplier::Output output = multiplier_.output();
    multiplier_.step(ports);
    return output;
  }

  void reset() {}

 private:
  Multiplier multiplier_;
};

}  // namespace open_flow
}  // namespace modmill
