// Test cases as text, which keeps GMP and OpenSSL out of the benches that Vitis compiles. A case is a line
// `case NAME BATCH_WORDS RESULT_WORDS`, then the batch and the expected results, in hexadecimal words.
#pragma once

#include <cstddef>
#include <fstream>
#include <ostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/job.hpp"

namespace modmill {
namespace suite {

using Words = std::vector<Word>;

struct Case {
  std::string name;
  Words batch;
  Words expected;
};

inline void write_case(std::ostream& out, const Case& test) {
  out << std::dec << "case " << test.name << ' ' << test.batch.size() << ' ' << test.expected.size()
      << std::hex;
  for (const Words* words : {&test.batch, &test.expected}) {
    out << '\n';
    for (const Word word : *words) out << word << ' ';
  }
  out << '\n';
}

inline std::vector<Case> read_cases(const std::string& path) {
  std::ifstream in(path);
  std::vector<Case> cases;
  for (std::string keyword; in >> keyword;) {
    Case test;
    std::size_t batch_size = 0;
    std::size_t results_size = 0;
    in >> std::dec >> test.name >> batch_size >> results_size >> std::hex;
    test.batch.resize(batch_size);
    test.expected.resize(results_size);
    for (Word& word : test.batch) in >> word;
    for (Word& word : test.expected) in >> word;
    if (keyword != "case" || !in) throw std::runtime_error(path + " is not a whole case file");
    cases.push_back(test);
  }
  if (cases.empty()) throw std::runtime_error(path + " is missing or holds no case");
  return cases;
}

}  // namespace suite
}  // namespace modmill
