// What the bench cannot see from outside the top function: `properties CASE_FILE [gtest options]`.
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "probe.hpp"

namespace modmill::suite {
namespace {

std::vector<Case>& cases() {
  static std::vector<Case> loaded;
  return loaded;
}

Request request_of(const Case& test) {
  return {static_cast<Operation>(test.batch[kHeaderOperation]), test.batch[kHeaderOperandBits],
          test.batch[kHeaderExponentBits]};
}

bool computes(const Case& test) { return test.expected.size() > 1; }

// Runs of cases that differ only in their keys and operands.
const std::vector<std::vector<Observation>>& alike() {
  static const auto runs = [] {
    std::map<Words, std::vector<const Case*>> by_header;
    for (const Case& test : cases()) {
      if (computes(test))
        by_header[Words(test.batch.begin(), test.batch.begin() + kHeaderWords)].push_back(&test);
    }
    std::vector<std::vector<Observation>> groups;
    for (const auto& [header, tests] : by_header) {
      if (tests.size() < 2) continue;
      groups.emplace_back();
      for (const Case* test : tests) groups.back().push_back(observe(*test, 1));
    }
    return groups;
  }();
  return runs;
}

// The case with the longest exponent, its first job repeated to fill `groups`.
Case heaviest(Word groups) {
  const auto weight = [](const Case& test) {
    return computes(test) ? std::uint64_t{request_of(test).exponent_bits} * request_of(test).operand_bits : 0;
  };
  const Case& model = *std::max_element(cases().begin(), cases().end(),
                                        [&](const Case& a, const Case& b) { return weight(a) < weight(b); });
  const Request request = request_of(model);
  const Plan plan = plan_of(request);
  const Word keys = model.batch[kHeaderKeyCount];
  const auto batch_at = [&](Word job) {
    return model.batch.begin() + static_cast<std::ptrdiff_t>(batch_words(request, plan, keys, job));
  };
  const auto result_at = [&](Word job) {
    return model.expected.begin() + static_cast<std::ptrdiff_t>(result_words(plan, job));
  };
  Case test = {model.name, Words(model.batch.begin(), batch_at(0)),
               Words(model.expected.begin(), result_at(0))};
  test.batch[kHeaderJobCount] = groups * plan.group_jobs;
  for (Word job = 0; job < groups * plan.group_jobs; ++job) {
    test.batch.insert(test.batch.end(), batch_at(0), batch_at(1));
    test.expected.insert(test.expected.end(), result_at(0), result_at(1));
  }
  return test;
}

TEST(ConstantTime, CyclesAndControlTracesAreEqualAcrossKeysAndInputs) {
  ASSERT_FALSE(alike().empty());
  for (const auto& runs : alike()) {
    for (const Observation& run : runs) {
      EXPECT_EQ(run.finished, runs[0].finished);
      EXPECT_EQ(run.control_trace, runs[0].control_trace);
    }
  }
  EXPECT_NE(alike().front()[0].control_trace, alike().back()[0].control_trace) << "the trace sees nothing";
}

TEST(ConstantTime, NothingOfTheKeyIsLeftInTheCore) {
  ASSERT_FALSE(alike().empty());
  for (const auto& runs : alike()) {
    for (const Observation& run : runs) {
      const auto& state = run.final_state;
      const auto left = std::mismatch(state.begin(), state.end(), runs[0].final_state.begin()).first;
      ASSERT_TRUE(left == state.end()) << "byte " << left - state.begin() << " of the core's " << state.size()
                                       << " still depends on the last key or operand";
    }
  }
}

TEST(BoundedStreams, ManyCoresGiveEveryResultFromUndefinedRegisters) {
  for (const Case& test : cases()) {
    if (request_of(test).exponent_bits > 11) continue;  // the next test has the long ones
    EXPECT_TRUE(observe(test, kManyCores, 0x01).results == test.expected) << test.name;
  }
}

TEST(BoundedStreams, RateGrowsWithTheCores) {
  // The cores start one after another, which only lowers the figure. Short jobs take more rounds to dwarf
  // that.
  double speedup = 0;
  for (Word rounds = 1; rounds <= 2 && speedup < 0.9 * kManyCores; ++rounds) {
    const Case many = heaviest(rounds * kManyCores);
    const Observation on_many = observe(many, kManyCores);
    EXPECT_TRUE(on_many.results == many.expected);
    speedup = kManyCores * static_cast<double>(observe(heaviest(rounds), 1).finished) /
              static_cast<double>(on_many.finished);
    std::cout << many.name << ": " << kManyCores << " cores give " << speedup << " times the rate of one\n";
  }
  EXPECT_GE(speedup, 0.9 * kManyCores);
}

TEST(BoundedStreams, APlantedDeadlockIsReported) {
  Region region;
  TimedStream data;
  TimedStream count;
  data.connect(region, 1);
  count.connect(region, 1);
  const auto writer = [&] {
    data.write(1);
    data.write(2);
    count.write(2);
  };
  EXPECT_THROW(region.run({writer, [&] { count.read(); }}), std::runtime_error);
}

}  // namespace
}  // namespace modmill::suite

int main(int argc, char** argv) try {
  testing::InitGoogleTest(&argc, argv);
  if (argc != 2) throw std::invalid_argument("usage: properties CASE_FILE");
  modmill::suite::cases() = modmill::suite::read_cases(argv[1]);
  return RUN_ALL_TESTS();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
