#include "accelerator/accelerator.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "accelerator/backend.hpp"
#include "accelerator/binary_field.hpp"
#include "accelerator/parallel.hpp"
#include "card/cards.hpp"
#include "devices/simulator.hpp"
#include "rsa/hash.hpp"
#include "rsa/padding.hpp"
#include "secret/fixed_number.hpp"

namespace modmill {
namespace {

constexpr int kAttempts = 3;
constexpr int kMaxThreads = 1024;

// Null for `cpu`.
std::shared_ptr<Device> open_device(const Options& options) {
  const std::string& name = options.device;
  const bool may_be_card = name == "xrt" || name == "auto";
  if (!options.xclbin.empty() && !may_be_card)
    throw std::invalid_argument("only the xrt device loads an xclbin");
  if (name == "rtl") return make_rtl_device(options.waveform);
  if (!options.waveform.empty()) throw std::invalid_argument("only the rtl device writes a waveform");
  if (auto cards = may_be_card ? card::open(options) : nullptr) return cards;
  if (name == "sim" || (name == "auto" && !options.kernel.empty())) return make_sim_device();
  if (name == "cpu" || name == "auto") return nullptr;
  throw std::invalid_argument("no device is called '" + name + "'; there are auto, xrt, sim, rtl and cpu");
}

// Each attempt of an RSA item is blinded afresh.
template <class Input, class Output>
auto run_with_retries(const Prepared<Input, Output>& operation, const std::vector<Input>& inputs,
                      Statistics& counts) {
  counts.operations += inputs.size();
  auto outputs = operation.run(inputs, counts);
  for (int attempt = 1; attempt < kAttempts; ++attempt) {
    std::vector<Input> failed;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!outputs[i]) failed.push_back(inputs[i]);
    }
    if (failed.empty()) break;
    counts.retries += failed.size();
    auto again = operation.run(failed, counts);
    auto next = again.begin();
    for (auto& output : outputs) {
      if (!output) output = std::move(*next++);
    }
  }
  counts.withheld +=
      std::count_if(outputs.begin(), outputs.end(), [](const auto& output) { return !output; });
  return outputs;
}

Bytes left_padded(const Bytes& number, std::size_t size) {
  Bytes block(size - number.size());
  block.insert(block.end(), number.begin(), number.end());
  return block;
}

void check_operands(const std::vector<BigNumber>& xs, const std::vector<BigNumber>& ys) {
  if (xs.size() != ys.size()) throw std::invalid_argument("the two lists of operands differ in length");
}

}  // namespace

struct Accelerator::State {
  std::unique_ptr<Backend> backend;
  std::string device;
  std::shared_ptr<const Device> hardware;  // null for `cpu`
  std::string kernel;
  int threads = 1;
  int workers = 1;  // `threads`, and those that wait for a card

  std::mutex statistics_mutex;
  Statistics statistics;
  std::mutex keys_mutex;
  std::map<std::weak_ptr<const KeyMaterial>, std::shared_ptr<const PreparedRsa>, std::owner_less<>> keys;

  std::shared_ptr<const PreparedRsa> prepared(const Key& key) {
    const std::scoped_lock lock(keys_mutex);
    if (const auto known = keys.find(key.material()); known != keys.end()) return known->second;
    for (auto entry = keys.begin(); entry != keys.end();) {
      entry = entry->first.expired() ? keys.erase(entry) : std::next(entry);
    }
    auto operation = std::make_shared<const PreparedRsa>(backend->prepare(key));
    keys.emplace(key.material(), operation);
    return operation;
  }

  // For each item, on the worker threads: accept(item, input, operation(input)), where input =
  // input_of(item).
  template <class Input, class Output, class InputOf, class Accept>
  void run(const Prepared<Input, Output>& operation, std::size_t items, InputOf input_of, Accept accept,
           const Progress& progress) {
    const auto work = [&](std::size_t first, std::size_t end) {
      std::vector<Input> inputs;
      inputs.reserve(end - first);
      for (std::size_t item = first; item < end; ++item) inputs.push_back(input_of(item));
      Statistics counts;
      auto outputs = run_with_retries(operation, inputs, counts);
      {
        const std::scoped_lock lock(statistics_mutex);
        statistics += counts;
      }
      for (std::size_t i = 0; i < inputs.size(); ++i) accept(first + i, inputs[i], std::move(outputs[i]));
    };
    in_parallel(items, operation.items_per_run, workers, work, progress);
  }

  // Items that `screen` fails never reach the device, so that they leave no gap in its groups.
  template <class Screen, class ToBlock, class FromBlock>
  std::vector<Result> run_rsa(const Key& key, const std::vector<Bytes>& items, Screen screen,
                              ToBlock to_block, FromBlock from_block, const Progress& progress) {
    std::vector<Result> results(items.size());
    std::vector<std::size_t> accepted;
    for (std::size_t i = 0; i < items.size(); ++i) {
      results[i].failure = screen(items[i]);
      if (results[i].ok()) accepted.push_back(i);
    }
    const auto accept = [&](std::size_t i, const Bytes& input, std::optional<SecretBytes> block) {
      results[accepted[i]] = block ? from_block(input, std::move(*block)) : Result{Failure::DeviceFault};
    };
    const Progress with_refused = [&](std::size_t done) { progress(done + items.size() - accepted.size()); };
    run(
        *prepared(key), accepted.size(), [&](std::size_t i) { return to_block(items[accepted[i]]); }, accept,
        progress ? with_refused : Progress{});
    return results;
  }

  std::vector<BigNumber> run_arithmetic(Operation operation, const ModulusKey& key, Exponent secrecy,
                                        std::size_t items,
                                        const std::function<Operands(std::size_t)>& operands_of,
                                        const Progress& progress) {
    if (key.modulus < 1) throw std::invalid_argument("the modulus must be positive");
    if (key.exponent < 0) throw std::invalid_argument("the exponent must not be negative");
    if (std::max(key.modulus.bits(), key.exponent.bits()) > Key::kMaxBits) {
      throw std::invalid_argument("a modulus or exponent has at most " + std::to_string(Key::kMaxBits) +
                                  " bits");
    }
    std::vector<BigNumber> results(items);
    if (key.modulus == 1) return results;
    const auto accept = [&](std::size_t i, const Operands& /*operands*/, std::optional<BigNumber> result) {
      if (!result) throw std::runtime_error(describe(Failure::DeviceFault));
      results[i] = std::move(*result);
    };
    run(backend->prepare(operation, key, secrecy), items, operands_of, accept, progress);
    return results;
  }
};

Accelerator::Accelerator(const Options& options) : Accelerator(options, open_device(options)) {}

Accelerator::Accelerator(const Options& options, std::shared_ptr<Device> device)
    : state_(std::make_unique<State>()) {
  if (options.threads < 0 || options.threads > kMaxThreads) {
    throw std::invalid_argument("the number of threads is from 1 to " + std::to_string(kMaxThreads) +
                                ", or 0 for all");
  }
  // cpu uses no kernel, but a misspelt one should not pass unnoticed.
  if (!options.kernel.empty()) static_cast<void>(Spec(options.kernel));
  state_->threads = options.threads != 0 ? options.threads : available_processors();
  state_->device = device ? device->name() : "cpu";
  state_->workers = state_->threads + (device ? device->runs_in_flight() : 0);
  state_->hardware = device;
  Options resolved = options;
  if (device && !device->fixed_spec().empty()) resolved.kernel = device->fixed_spec();
  if (resolved.kernel.empty()) resolved.kernel = kDefaultKernel;
  state_->kernel = resolved.kernel;
  state_->backend = device ? make_kernel_backend(resolved, std::move(device)) : make_openssl_backend();
}

Accelerator::Accelerator(Accelerator&& other) noexcept = default;
Accelerator& Accelerator::operator=(Accelerator&& other) noexcept = default;
Accelerator::~Accelerator() = default;

std::vector<Result> Accelerator::decrypt(const Key& key, const std::vector<Bytes>& ciphertexts,
                                         const EncryptionScheme& scheme, const Progress& progress) {
  check_scheme(key, scheme);
  Bytes modulus(key.bytes());
  BN_bn2bin(key.modulus().get(), modulus.data());
  const auto screen = [&](const Bytes& ciphertext) {
    if (ciphertext.size() > modulus.size()) return Failure::TooLong;
    return ciphertext.size() < modulus.size() || ciphertext < modulus ? Failure::None : Failure::OutOfRange;
  };
  const auto to_block = [&](const Bytes& ciphertext) { return left_padded(ciphertext, modulus.size()); };
  const auto from_block = [&](const Bytes& ciphertext, SecretBytes block) {
    return unpad(key, scheme, ciphertext, std::move(block));
  };
  return state_->run_rsa(key, ciphertexts, screen, to_block, from_block, progress);
}

std::vector<Result> Accelerator::sign(const Key& key, const std::vector<Bytes>& messages,
                                      const SignatureScheme& scheme, const Progress& progress) {
  check_scheme(key, scheme);
  const auto screen = [&](const Bytes& item) {
    return scheme.prehashed && item.size() != digest_size(scheme.hash) ? Failure::WrongDigestSize
                                                                       : Failure::None;
  };
  const auto to_block = [&](const Bytes& item) { return pad(key, scheme, item); };
  const auto from_block = [](const Bytes& /*padded*/, SecretBytes signature) {
    return Result{Failure::None, std::move(signature)};
  };
  return state_->run_rsa(key, messages, screen, to_block, from_block, progress);
}

std::vector<BigNumber> Accelerator::powmod(const std::vector<BigNumber>& bases, const BigNumber& exponent,
                                           const BigNumber& modulus, Exponent secrecy,
                                           const Progress& progress) {
  const auto operands = [&](std::size_t i) { return Operands{bases[i] % modulus, 0}; };
  return state_->run_arithmetic(Operation::PowMod, {modulus, exponent}, secrecy, bases.size(), operands,
                                progress);
}

std::vector<BigNumber> Accelerator::mulmod(const std::vector<BigNumber>& xs, const std::vector<BigNumber>& ys,
                                           const BigNumber& modulus, const Progress& progress) {
  check_operands(xs, ys);
  const auto operands = [&](std::size_t i) { return Operands{xs[i] % modulus, ys[i] % modulus}; };
  return state_->run_arithmetic(Operation::MulMod, {modulus, 0}, Exponent::Public, xs.size(), operands,
                                progress);
}

std::vector<BigNumber> Accelerator::mulbinary(const std::vector<BigNumber>& xs,
                                              const std::vector<BigNumber>& ys, const BigNumber& polynomial,
                                              const Progress& progress) {
  check_operands(xs, ys);
  if (!polynomial.bit(0)) throw std::invalid_argument("the field's polynomial must have a constant term");
  const BinaryField field(polynomial);
  const auto operands = [&](std::size_t i) {
    if (xs[i] < 0 || ys[i] < 0) throw std::invalid_argument("a polynomial cannot be negative");
    return Operands{field.reduce(xs[i]), field.reduce(ys[i])};
  };
  return state_->run_arithmetic(Operation::MulBinary, {polynomial, 0}, Exponent::Public, xs.size(), operands,
                                progress);
}

std::size_t Accelerator::full_batch(const Key& key) {
  return state_->prepared(key)->items_per_run * static_cast<std::size_t>(state_->workers);
}

const std::string& Accelerator::device() const { return state_->device; }
const std::string& Accelerator::kernel() const { return state_->kernel; }
int Accelerator::threads() const { return state_->threads; }

std::vector<UnitReport> Accelerator::units() const {
  return state_->hardware ? state_->hardware->units() : std::vector<UnitReport>{};
}

Statistics Accelerator::statistics() const {
  const std::scoped_lock lock(state_->statistics_mutex);
  return state_->statistics;
}

}  // namespace modmill
