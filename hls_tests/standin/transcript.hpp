// The parts of the sweep that do not depend on ap_int.h, and so are compiled once.
#pragma once

#include <cstdint>

namespace transcript {

constexpr int kMaxWords = 64;

// Seeded. Favours what breaks carries and signs: 0, -1, single bits, long runs of equal bits.
void random_bits(std::uint64_t* words, int width);
int random_below(int limit);

// Prints `text`, the type's name and the value as one line.
void print(const char* text, const char* type, int width, const std::uint64_t* words);

// Every operator on every pair of types; sweep.cpp defines it.
void sweep();

}  // namespace transcript
