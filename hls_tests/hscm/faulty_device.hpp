// A simulated hscm core that can suffer one fault in each run, as a Device for the real host library.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "devices/device.hpp"
#include "hscm/plan.hpp"

namespace modmill::hscm {

// Every kind of state but the controller's phases and the program counter. A fault there can hang the core or
// make it miscount its stream, which is not a wrong result.
enum class Site : std::uint8_t {
  Power,        // the running power, or a ladder register
  Working,      // the other working registers
  Key,          // the key's registers, and N
  Table,        // the ladder has none
  Exponent,     // its shift register
  Array,        // a PE's registers, or the FIFO
  SerialUnit,   // its carry, its result and the divider
  LoopCounter,  // how many windows, squarings or ladder steps are left
};
inline constexpr std::array kSiteNames = {"running power", "working registers", "key registers",
                                          "window table",  "exponent",          "PEs and FIFO",
                                          "serial unit",   "loop counters"};

struct Fault {
  std::uint64_t clock = 0;
  Site site = Site::Power;
  bool zeroes = false;     // a whole number or register; otherwise one bit flips
  std::uint64_t seed = 0;  // picks the side, the register and the bit
};

// Takes operands of up to kOperandBits, one job a run, on one thread.
class FaultyDevice final : public Device {
 public:
  static constexpr int kOperandBits = 512;

  struct Run {
    std::optional<Fault> fault;
    Status status;
    bool sent_zeros;
  };

  explicit FaultyDevice(Schedule schedule) : schedule_(schedule) {}

  [[nodiscard]] std::string spec() const;
  [[nodiscard]] std::string name() const override { return "faulty"; }
  std::uint64_t run(const Build& build, const SecretWords& batch, SecretWords& results) override;

  std::function<std::optional<Fault>()> next_fault = [] { return std::nullopt; };
  std::vector<Run> runs;

 private:
  Schedule schedule_;
};

}  // namespace modmill::hscm
