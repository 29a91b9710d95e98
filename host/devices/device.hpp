// Something that runs a kernel's top function: a simulator, a card, or a test's own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "catalogue/catalogue.hpp"
#include "common/job.hpp"
#include "secret/wiped.hpp"

namespace modmill {

class Device {
 public:
  Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() = default;

  [[nodiscard]] virtual std::string name() const = 0;

  // How many jobs the host should put in one run.
  [[nodiscard]] virtual std::size_t jobs_per_run(const Plan& plan) const { return plan.group_jobs; }

  // Runs one batch (common/job.hpp) into `results`, which has its final size. Returns the core's clocks, or 0
  // if the device cannot count them. Several threads call it at once. It throws only when it can do no more
  // work, which ends the caller's whole call; a device with several units first tries the others.
  virtual std::uint64_t run(const Build& build, const SecretWords& batch, SecretWords& results) = 0;
};

}  // namespace modmill
