// The pieces that all kernels share: the RAM's checks, which the suite relies on, and the sequencer's flow.
#include <gtest/gtest.h>

#include <stdexcept>
#include <string>

#include "common/ram.hpp"
#include "common/sequencer.hpp"

namespace modmill {
namespace {

int read_back_after(int clocks) {
  Ram<8, 10, 3> ram;
  ram.step({false, 0}, {true, 7, 42});
  for (int i = 1; i < clocks; ++i) ram.step({false, 0}, {false, 0, 0});
  ram.step({true, 7}, {true, 7, 99});
  return ram.data().to_int();
}

TEST(Ram, ReadsTheOldWordAtItsDistance) { EXPECT_EQ(read_back_after(3), 42); }

TEST(Ram, RefusesAReadInsideItsDistance) { EXPECT_THROW(read_back_after(2), std::logic_error); }

TEST(Ram, RefusesAnAddressPastItsEnd) {
  Ram<8, 10, 1> ram;
  EXPECT_THROW(ram.step({true, 10}, {false, 0, 0}), std::logic_error);
  EXPECT_THROW(ram.step({false, 0}, {true, 10, 0}), std::logic_error);
}

struct Letter {
  char value;
};

enum Condition : std::uint8_t { kShort, kOdd };

struct Spelling {
  static constexpr Listing<Letter, 20> listing() {
    Listing<Letter, 20> run;
    run.begin(Operation::PowMod);
    run.repeat(0);
    run({'a'});
    run.repeat_fixed(2);
    run({'b'});
    run.end();
    run.end();
    run.when(kOdd);
    run({'c'});
    run.end();
    run.as_long_as(kShort);
    run({'d'});
    run.end();
    run.finish();
    return run;
  }
};

// The datapath appends each letter, and is then busy for three clocks.
std::string spell(Operation operation, Word count) {
  Sequencer<Spelling> sequencer;
  sequencer.reset();
  std::string text;
  int words = 0;
  int busy = 0;
  for (int clock = 0; clock < 500 && !sequencer.done(); ++clock) {
    const bool take = sequencer.ready() && busy == 0;
    const Feedback feedback = {take, busy == 0,
                               (text.size() < 5 ? 1 << kShort : 0) | (text.size() % 2) << kOdd};
    if (take) text += sequencer.instruction().value;
    busy = take ? 3 : larger(busy - 1, 0);
    const Word input = words == 0 ? static_cast<Word>(operation) : count;
    if (sequencer.wants_input()) ++words;
    sequencer.step(input, feedback);
  }
  EXPECT_TRUE(sequencer.done());
  EXPECT_EQ(words, 1 + kSettings);
  return text;
}

TEST(Sequencer, RunsLoopsAndConditions) {
  EXPECT_EQ(spell(Operation::PowMod, 0), "ddddd");
  EXPECT_EQ(spell(Operation::PowMod, 1), "abbcd");
  EXPECT_EQ(spell(Operation::PowMod, 2), "abbabb");
}

TEST(Sequencer, FinishesAnOperationWithoutAProgram) { EXPECT_EQ(spell(Operation::MulMod, 1), ""); }

}  // namespace
}  // namespace modmill
