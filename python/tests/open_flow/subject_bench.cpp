// Clocks the Verilog of a test subject (subject.hpp) beside its C++, on random words and with random resets.
#include <cstdio>
#include <random>
#include <string>
#include <vector>

#include "open_flow/rtl_model.hpp"
#include SUBJECT

namespace {

std::vector<Word*> find_ports(modmill::open_flow::RtlModel& model, std::size_t count, const char* suffix) {
  std::vector<Word*> ports(count);
  for (std::size_t i = 0; i < count; ++i) ports[i] = model.port("word_" + std::to_string(i) + suffix);
  return ports;
}

// Carries and comparisons go wrong on runs of equal bits, which uniform words seldom have.
Word random_word(std::mt19937& random, Word kind) {
  const auto word = static_cast<Word>(random());
  const Word special[] = {0, ~Word{0}, word >> (word % 32), ~Word{0} << (word % 32), Word{1} << (word % 32)};
  return kind < 5 ? special[kind] : word;
}

Top top;  // static, since Xilinx's integers do not clear themselves

}  // namespace

int main() {
  constexpr int kClocks = 3000;
  modmill::open_flow::RtlModel model;
  std::mt19937 random(1);
  Top::Input input = {};
  const std::vector<Word*> inputs = find_ports(model, sizeof(Top::Input) / sizeof(Word), "_i");
  const std::vector<Word*> outputs = find_ports(model, sizeof(Top::Output) / sizeof(Word), "_o");
  for (int clock = 0; clock < kClocks; ++clock) {
    const Word usual_kind = random() % 10;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      *inputs[i] = input.word[i] = random_word(random, random() % 4 == 0 ? random() % 10 : usual_kind);
    }
    const bool reset = random() % 100 == 0;
    *model.port("rst") = reset ? 1 : 0;
    model.settle();
    const Top::Output output = top.step(input);
    if (reset) top.reset();
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (*outputs[i] == output.word[i]) continue;
      std::printf("clock %d: word %zu is %x in Verilog but %x in C++\n", clock, i, *outputs[i],
                  output.word[i]);
      return 1;
    }
    model.tick();
  }
}
