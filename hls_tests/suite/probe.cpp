#include "probe.hpp"

#include <cstring>
#include <new>

#include "common/movers.hpp"
#include "modmill_build.hpp"

namespace modmill::suite {
namespace {

using built::Core;

class Watched {
 public:
  static constexpr int kGroupWordsIn = Core::kGroupWordsIn;

  explicit Watched(std::uint8_t garbage) : bytes_(sizeof(Core), garbage), core_(new (bytes_.data()) Core) {
    core_->reset();
  }

  [[nodiscard]] bool wants_input() const { return core_->wants_input(); }
  [[nodiscard]] bool has_output() const { return core_->has_output(); }
  [[nodiscard]] Word output() const { return core_->output(); }
  [[nodiscard]] bool done() const { return core_->done(); }
  void step(Word input) {
    const std::uint64_t state =
        std::uint64_t{core_->trace()} << 2 | (wants_input() ? 2 : 0) | (has_output() ? 1 : 0);
    trace_ = (trace_ ^ state) * 0x100000001B3 + 1;
    ++Region::task.now;
    core_->step(input);
  }

  void report(Observation& seen) const {
    seen.control_trace = trace_;
    seen.final_state = bytes_;
  }

 private:
  std::vector<std::uint8_t> bytes_;
  Core* core_;
  std::uint64_t trace_ = 0;
};

template <int Cores>
Observation observe_cores(const Case& test, std::uint8_t garbage) {
  Observation seen;
  seen.results.resize(test.expected.size());
  const auto results_size = static_cast<Word>(seen.results.size());
  Region region;
  TimedStream to_cores[Cores];
  TimedStream from_cores[Cores];
  TimedStream tickets;
  tickets.connect(region, ticket_depth(Cores));
  std::vector<std::function<void()>> tasks = {
      [&] {
        deal<Core>(test.batch.data(), static_cast<Word>(test.batch.size()), results_size, to_cores, tickets);
      },
      [&] { collect(from_cores, tickets, seen.results.data(), results_size); }};
  for (int i = 0; i < Cores; ++i) {
    to_cores[i].connect(region, Core::kGroupWordsIn);
    from_cores[i].connect(region, Core::kGroupWordsOut);
    tasks.emplace_back([&, i] {
      Region::task.transfer_cost = 0;
      Watched core(garbage);
      clock_core(core, to_cores[i], from_cores[i]);
      if (i == 0) core.report(seen);
    });
  }
  region.run(tasks);
  for (int i = 0; i < Cores; ++i) {
    if (!to_cores[i].empty() || !from_cores[i].empty())
      throw std::runtime_error("words were left in a stream");
    seen.finished = std::max(seen.finished, from_cores[i].last_read());
  }
  return seen;
}

}  // namespace

Observation observe(const Case& test, int cores, std::uint8_t garbage) {
  return cores == 1 ? observe_cores<1>(test, garbage) : observe_cores<kManyCores>(test, garbage);
}

Plan plan_of(const Request& request) { return Core::plan(request); }

}  // namespace modmill::suite
