// What the translator's test subjects share. A subject defines a class `Top` with these ports.
#pragma once

#include <ap_int.h>

#include "common/consumer.hpp"
#include "common/job.hpp"

using modmill::Word;

template <int Words>
struct Ports {
  Word word[Words];
};

// Fills `Bits` bits from the words that start at `first`, going round as often as it takes.
template <int Bits, int Words>
ap_uint<Bits> gather(const Ports<Words>& ports, int first) {
  ap_uint<Bits> value = 0;
  for (int low = 0; low < Bits; low += 32) {
    value.range(low + 32 < Bits ? low + 31 : Bits - 1, low) = ports.word[(first + low / 32) % Words];
  }
  return value;
}

// Folds a value into a word, so that any one wrong bit shows.
template <int Bits>
Word fold(const ap_uint<Bits>& value) {
  Word folded = 0;
  for (int low = 0; low < Bits; low += 32) {
    const Word word = value.range(low + 32 < Bits ? low + 31 : Bits - 1, low).to_uint();
    folded = (folded << 1 | folded >> 31) ^ word;
  }
  return folded;
}
