// A simulated Verilog module. Link rtl_model.cpp, and one design that Yosys's CXXRTL has written.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace modmill {
namespace open_flow {

class RtlModel {
 public:
  RtlModel();
  RtlModel(const RtlModel&) = delete;
  RtlModel& operator=(const RtlModel&) = delete;
  ~RtlModel();

  // A port's value, low word first. It stays in place for the life of the model.
  std::uint32_t* port(const std::string& name);

  void settle();  // with the clock low, make the outputs follow the inputs
  void tick();    // the rising edge; the outputs are stale until settle()

  // From now on, describe the ports and registers as a VCD. take_waveform() returns what has been added.
  void start_waveform();
  std::string take_waveform();
  void stop_waveform();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// The ports of a CoreUnit (units.hpp).
struct CorePorts {
  explicit CorePorts(RtlModel& model)
      : rst(*model.port("rst")),
        in_valid(*model.port("in_valid_i")),
        in_data(*model.port("in_data_i")),
        out_ready(*model.port("out_ready_i")),
        in_ready(*model.port("in_ready_o")),
        out_valid(*model.port("out_valid_o")),
        out_data(*model.port("out_data_o")),
        done(*model.port("done_o")) {}

  std::uint32_t &rst, &in_valid, &in_data, &out_ready;
  const std::uint32_t &in_ready, &out_valid, &out_data, &done;
};

}  // namespace open_flow
}  // namespace modmill
