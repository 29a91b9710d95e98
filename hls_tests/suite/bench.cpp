// The self-checking bench of every kernel: `bench CASE_FILE` runs each case through the top function.
// It is C++14 and needs no library, so that Vitis can run it under csim and cosim.
#include <algorithm>
#include <exception>
#include <iostream>

#include "case_file.hpp"
#include "top.hpp"

namespace {

using modmill::Word;
using modmill::suite::Case;
using modmill::suite::Words;

constexpr Word kUnwritten = 0xDEADBEEF;

bool passes(const Case& test) {
  // Co-simulation copies kCosimWords in and out, whatever the batch's size.
  const std::size_t size =
      std::max<std::size_t>(modmill::kCosimWords, std::max(test.batch.size(), test.expected.size()));
  Words batch = test.batch;
  Words expected = test.expected;
  Words results(size, kUnwritten);
  batch.resize(size, kUnwritten);
  expected.resize(size, kUnwritten);
  modmill_kernel(batch.data(), results.data(), static_cast<Word>(test.batch.size()),
                 static_cast<Word>(test.expected.size()));
  const auto wrong = std::mismatch(results.begin(), results.end(), expected.begin());
  if (wrong.first == results.end()) return true;
  std::cout << "FAILED " << test.name << ": result word " << std::dec << wrong.first - results.begin()
            << " is " << std::hex << *wrong.first << ", not " << *wrong.second << '\n';
  return false;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument("usage: bench CASE_FILE");
  const auto cases = modmill::suite::read_cases(argv[1]);
  const auto passed = static_cast<std::size_t>(std::count_if(cases.begin(), cases.end(), passes));
  std::cout << std::dec << passed << " of " << cases.size() << " cases are right\n";
  return passed == cases.size() ? 0 : 1;
} catch (const std::exception& error) {
  std::cout << "FAILED: " << error.what() << '\n';
  return 1;
}
