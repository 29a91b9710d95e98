// Writes the transcript of a sweep to the file that the argument names.
#include "transcript.hpp"

#include <cinttypes>
#include <cstdio>
#include <random>

namespace transcript {
namespace {

std::mt19937_64 generator(20240229);

bool random_bit(int pattern, int bit, int mark, bool previous) {
  switch (pattern) {
    case 0:
      return bit == mark;
    case 1:
      return bit >= mark;
    case 2:
      return previous != (random_below(24) == 0);
    default:
      return random_below(2) != 0;
  }
}

}  // namespace

int random_below(int limit) { return static_cast<int>(generator() % static_cast<unsigned>(limit)); }

void random_bits(std::uint64_t* words, int width) {
  const int pattern = random_below(5);
  const int marks[] = {0, width - 1, width, random_below(width)};
  const int mark = marks[random_below(4)];
  const bool invert = random_below(2) != 0;
  bool value = false;
  for (int bit = 0; bit < width; ++bit) {
    value = random_bit(pattern, bit, mark, value);
    if (bit % 64 == 0) words[bit / 64] = 0;
    words[bit / 64] |= std::uint64_t{value != invert} << (bit % 64);
  }
}

void print(const char* text, const char* type, int width, const std::uint64_t* words) {
  std::printf("%s: %s<%d> ", text, type, width);
  for (int word = (width - 1) / 64; word >= 0; --word) std::printf("%016" PRIx64, words[word]);
  std::putchar('\n');
}

}  // namespace transcript

int main(int argc, char** argv) {
  if (argc != 2 || std::freopen(argv[1], "w", stdout) == nullptr) return 2;
  transcript::sweep();
  return std::fclose(stdout) == 0 ? 0 : 2;
}
