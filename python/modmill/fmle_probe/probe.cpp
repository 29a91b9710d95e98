// Watches one fmle core, clock by clock. __init__.py compiles and runs it.
//
//   probe sets BITS     the parameter sets for that width, the recommended one first: u, s, cs, all at once
//   probe format        l, the bits of a limb, and the limbs of a number
//   probe run OP BITS   reads one job's words; prints the activity, operation and output of each clock
#include <cstdio>
#include <iostream>
#include <memory>
#include <string>

#include "modmill_build.hpp"

namespace {

using modmill::Word;
using modmill::built::Core;
namespace fmle = modmill::fmle;

template <class Build>
constexpr fmle::Params params_of(const fmle::Core<Build>* /*core*/) {
  return Build::params();
}
constexpr fmle::Params kParams = params_of(static_cast<Core*>(nullptr));

void print_set(const fmle::ParameterSet& set) {
  std::printf("%d %d %d %d\n", set.digit_bits, set.points(), set.ring_bits,
              fmle::allows_all_at_once(set) ? 1 : 0);
}

void run(modmill::Operation operation, Word exponent_bits) {
  const modmill::Plan plan = Core::plan({operation, static_cast<Word>(kParams.operand_bits), exponent_bits});
  const auto core = std::make_unique<Core>();
  int words_read = 0;
  for (bool done = false; !done;) {
    done = core->done();
    const Core::Start start = core->starting();
    const long long output = core->has_output() ? static_cast<long long>(core->output()) : -1;
    std::printf("%u %d %lld\n", core->trace() % 64, static_cast<int>(start.op), output);
    Word word = 0;
    if (core->wants_input()) {
      if (words_read == 0) {
        word = static_cast<Word>(operation);
      } else if (words_read <= modmill::kSettings) {
        word = plan.settings[words_read - 1];
      } else {
        std::cin >> word;
      }
      ++words_read;
    }
    core->step(word);
  }
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const std::string command = arguments[1];
  if (command == "sets") {
    const int bits = std::stoi(arguments[2]);
    print_set(fmle::recommended_set(bits));
    for (const fmle::ParameterSet& set : fmle::eligible_sets(bits)) print_set(set);
  } else if (command == "format") {
    const fmle::Format format = fmle::format(kParams);
    std::printf("%d %u %u\n", fmle::parameter_set(kParams).length(), format.limb_bits, format.limbs);
  } else {
    const bool power = std::string(arguments[2]) == "power";
    run(power ? modmill::Operation::PowMod : modmill::Operation::MulMod, std::stoul(arguments[3]));
  }
}
