// What the accelerator asks of whatever does the arithmetic: OpenSSL, or a kernel on a Device.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "accelerator/accelerator.hpp"
#include "architectures/architecture.hpp"
#include "common/job.hpp"

namespace modmill {

// An operation with its constants computed. Threads may call `run` at once.
template <class Input, class Output>
struct Prepared {
  using Outputs = std::vector<std::optional<Output>>;  // nothing for an item that met a fault

  std::size_t items_per_run = 1;
  std::function<Outputs(const std::vector<Input>&, Statistics&)> run;
};

// c -> c^d, blinded and checked, on modulus-sized big-endian blocks below n. Valid while its key lives.
using PreparedRsa = Prepared<Bytes, SecretBytes>;

struct Operands {
  BigNumber x, y;  // reduced; PowMod has no y
};
using PreparedArithmetic = Prepared<Operands, BigNumber>;

class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual PreparedRsa prepare(const Key& key) const = 0;
  [[nodiscard]] virtual PreparedArithmetic prepare(Operation operation, const ModulusKey& key,
                                                   Exponent secrecy) const = 0;
};

std::unique_ptr<Backend> make_openssl_backend();
std::unique_ptr<Backend> make_kernel_backend(const Options& options, std::shared_ptr<Device> device);

}  // namespace modmill
