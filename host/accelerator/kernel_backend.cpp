// A kernel on a Device. For RSA: blind, pack, device, unpack, check with the public exponent, unblind.
#include <openssl/rand.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "accelerator/backend.hpp"
#include "accelerator/job_batch.hpp"
#include "rsa/blinding.hpp"
#include "rsa/crt.hpp"

namespace modmill {
namespace {

// The records of one key. An architecture that randomises them asks for several.
class RecordPool {
 public:
  template <class Make>
  RecordPool(const Architecture& architecture, Make make) {
    std::generate_n(std::back_inserter(records_), architecture.records_per_key(), make);
  }

  // Reads every record, so that the choice leaves no trace in the cache.
  [[nodiscard]] SecretWords pick() const {
    if (records_.size() == 1) return records_[0];
    std::array<std::uint8_t, 4> random{};
    openssl::require(RAND_priv_bytes(random.data(), random.size()) == 1, "draw random bytes");
    const std::uint64_t chosen = fixed_from_bytes(random.data(), random.size(), 1)[0] * records_.size() >> 32;
    SecretWords record(records_[0].size());
    for (std::size_t i = 0; i < records_.size(); ++i) {
      const auto mask = static_cast<Word>(constant_time::is_zero(i ^ chosen));
      for (std::size_t word = 0; word < record.size(); ++word) record[word] |= records_[i][word] & mask;
    }
    return record;
  }

 private:
  std::vector<SecretWords> records_;
};

RecordPool modulus_records(const Schedule& schedule, const ModulusKey& key) {
  const Architecture& architecture = *schedule.build.architecture;
  return {architecture, [&] { return architecture.key_record(schedule.request, key); }};
}

// Exponentiation by d on a device, of numbers that are already blinded. Returns the core's clocks.
using PrivatePower = std::function<std::uint64_t(const std::vector<Blinded>&, const Accept&)>;

PrivatePower crt_on_chip(const std::shared_ptr<Device>& device, const Schedule& schedule,
                         const KeyMaterial& key) {
  const Architecture& architecture = *schedule.build.architecture;
  const RecordPool records(architecture, [&] {
    return architecture.crt_key_record(schedule.request, {{key.p, key.dp}, {key.q, key.dq}});
  });
  return [=](const std::vector<Blinded>& items, const Accept& accept) {
    const std::size_t half = schedule.request.operand_bits;
    JobBatch batch(schedule);
    const Word index = batch.add_key(records.pick());
    for (const Blinded& item : items) {
      batch.add_job(index, {bit_field(item.input, 0, half), bit_field(item.input, half, half)});
    }
    return batch.run(*device, accept);
  };
}

PrivatePower crt_on_host(const std::shared_ptr<Device>& device, const Schedule& schedule,
                         const KeyMaterial& key) {
  const RecordPool p_records = modulus_records(schedule, {key.p, key.dp});
  const RecordPool q_records = modulus_records(schedule, {key.q, key.dq});
  return [=, crt = Crt(key)](const std::vector<Blinded>& items, const Accept& accept) {
    JobBatch batch(schedule);
    const Word p_index = batch.add_key(p_records.pick());
    const Word q_index = batch.add_key(q_records.pick());
    for (const Blinded& item : items) {
      const auto [residue_p, residue_q] = crt.split(item.input);
      batch.add_job(p_index, {residue_p});
      batch.add_job(q_index, {residue_q});
    }
    return batch.run(*device, [&](const std::vector<JobResult>& halves) {
      std::vector<JobResult> results;
      for (std::size_t i = 0; i < halves.size(); i += 2) {
        const Status status = halves[i].status != Status::Ok ? halves[i].status : halves[i + 1].status;
        results.push_back({status, crt.combine(halves[i].value, halves[i + 1].value)});
      }
      return accept(results);
    });
  };
}

void count_failure(const JobResult& result, Statistics& counts) {
  ++(result.status == Status::FaultDetected ? counts.kernel_faults : counts.check_failures);
}

template <class Outputs>
bool all_present(const Outputs& outputs) {
  return std::find(outputs.begin(), outputs.end(), std::nullopt) == outputs.end();
}

PreparedRsa::Outputs run_guarded(const KeyMaterial& key, Blinder& blinder, const PrivatePower& power,
                                 const std::vector<Bytes>& inputs, Statistics& counts) {
  const std::vector<Blinded> blinded = blinder.blind(inputs);
  PreparedRsa::Outputs outputs(inputs.size());
  const std::uint64_t cycles = power(blinded, [&](const std::vector<JobResult>& results) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (outputs[i]) continue;
      const auto block = results[i].status == Status::Ok
                             ? check_and_unblind(key, blinded[i], results[i].value)
                             : std::nullopt;
      if (block) {
        outputs[i] = fixed_to_bytes(*block, inputs[i].size());
      } else {
        count_failure(results[i], counts);
      }
    }
    return all_present(outputs);
  });
  counts.cycles += cycles;
  return outputs;
}

PreparedArithmetic::Outputs run_arithmetic(Device& device, const Schedule& schedule,
                                           const SecretWords& record, const std::vector<Operands>& inputs,
                                           Statistics& counts) {
  const std::size_t digits = digits_for(schedule.request.operand_bits);
  JobBatch batch(schedule);
  const Word index = batch.add_key(record);
  for (const auto& [x, y] : inputs) {
    if (operand_count(schedule.request.operation) == 1) {
      batch.add_job(index, {fixed_from_big(x, digits)});
    } else {
      batch.add_job(index, {fixed_from_big(x, digits), fixed_from_big(y, digits)});
    }
  }
  PreparedArithmetic::Outputs outputs(inputs.size());
  const std::uint64_t cycles = batch.run(device, [&](const std::vector<JobResult>& results) {
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].status == Status::Ok) {
        outputs[i] = fixed_to_big(results[i].value);
      } else {
        count_failure(results[i], counts);
      }
    }
    return all_present(outputs);
  });
  counts.cycles += cycles;
  return outputs;
}

class KernelBackend final : public Backend {
 public:
  KernelBackend(const Options& options, std::shared_ptr<Device> device)
      : spec_(options.kernel),
        allow_variable_time_(options.allow_variable_time),
        device_(std::move(device)) {}

  [[nodiscard]] PreparedRsa prepare(const Key& key) const override {
    check_secret_exponents_allowed();
    const Schedule schedule =
        Schedule::for_rsa(device_->build_for(spec_, key.prime_bits()), key.prime_bits());
    const KeyMaterial* material = key.material().get();
    const PrivatePower power = schedule.request.operation == Operation::RsaCrt
                                   ? crt_on_chip(device_, schedule, *material)
                                   : crt_on_host(device_, schedule, *material);
    const auto blinder = std::make_shared<Blinder>(*material);
    const std::size_t jobs = std::lcm(device_->jobs_per_run(schedule.plan), schedule.jobs_per_decryption());
    return {jobs / schedule.jobs_per_decryption(), [=](const std::vector<Bytes>& inputs, Statistics& counts) {
              return run_guarded(*material, *blinder, power, inputs, counts);
            }};
  }

  [[nodiscard]] PreparedArithmetic prepare(Operation operation, const ModulusKey& key,
                                           Exponent secrecy) const override {
    const int width = std::max(key.modulus.bits(), key.exponent.bits());
    if (secrecy == Exponent::Secret) check_secret_exponents_allowed();
    const int exponent_bits = secrecy == Exponent::Secret ? width : key.exponent.bits();
    const Schedule schedule(
        device_->build_for(spec_, width),
        {operation, static_cast<Word>(key.modulus.bits()), static_cast<Word>(exponent_bits)});
    const RecordPool records = modulus_records(schedule, key);
    return {device_->jobs_per_run(schedule.plan),
            [=, device = device_](const std::vector<Operands>& inputs, Statistics& counts) {
              return run_arithmetic(*device, schedule, records.pick(), inputs, counts);
            }};
  }

 private:
  void check_secret_exponents_allowed() const {
    if (const auto choice = spec_.variable_time_choice(); choice && !allow_variable_time_) {
      throw std::invalid_argument(
          spec_.kernel() + ":" + *choice +
          " is variable-time: its timing or activity shows secrets. It is refused for "
          "private keys and secret exponents without --allow-variable-time");
    }
  }

  Spec spec_;
  bool allow_variable_time_;
  std::shared_ptr<Device> device_;
};

}  // namespace

std::unique_ptr<Backend> make_kernel_backend(const Options& options, std::shared_ptr<Device> device) {
  return std::make_unique<KernelBackend>(options, std::move(device));
}

}  // namespace modmill
