#include "open_flow/rtl_model.hpp"

#include <cxxrtl/cxxrtl.h>
#include <cxxrtl/cxxrtl_vcd.h>

#include <utility>

extern "C" cxxrtl_toplevel cxxrtl_design_create();

namespace modmill {
namespace open_flow {

struct RtlModel::State {
  std::unique_ptr<_cxxrtl_toplevel> design{cxxrtl_design_create()};
  cxxrtl::debug_items signals;
  std::uint32_t* clock = nullptr;
  std::unique_ptr<cxxrtl::vcd_writer> waveform;
  std::uint64_t nanoseconds = 0;  // nominal: a clock is shown as 2 ns
};

RtlModel::RtlModel() : state_(std::make_unique<State>()) {
  state_->design->module->debug_info(&state_->signals, nullptr, "core ");
  state_->clock = port("clk");
}

RtlModel::~RtlModel() = default;

std::uint32_t* RtlModel::port(const std::string& name) { return state_->signals["core " + name].curr; }

void RtlModel::settle() {
  *state_->clock = 0;
  state_->design->module->step();
}

void RtlModel::tick() {
  if (state_->waveform) state_->waveform->sample(state_->nanoseconds++);
  *state_->clock = 1;
  state_->design->module->step();
  if (state_->waveform) {
    state_->design->module->step();
    state_->waveform->sample(state_->nanoseconds++);
  }
}

void RtlModel::start_waveform() {
  state_->waveform = std::make_unique<cxxrtl::vcd_writer>();
  state_->waveform->timescale(1, "ns");
  state_->waveform->add(state_->signals, [](const std::string& name, const cxxrtl::debug_item& signal) {
    return signal.type != cxxrtl::debug_item::MEMORY &&
           name.find('$') == std::string::npos;  // not Yosys's own
  });
}

std::string RtlModel::take_waveform() { return std::exchange(state_->waveform->buffer, {}); }

void RtlModel::stop_waveform() { state_->waveform.reset(); }

}  // namespace open_flow
}  // namespace modmill
