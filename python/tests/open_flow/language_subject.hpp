// A test subject that uses each construct that the translator takes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "common/delay.hpp"
#include "common/dsp.hpp"
#include "common/ram.hpp"
#include "subject.hpp"

enum class Mode : std::uint8_t { Idle, Load, Run, Drain };

struct Small {  // passed in registers
  bool flag;
  Mode mode;
  std::int16_t count;
  Word word;
  std::uint8_t tag;
};

struct Large {  // passed in memory
  Word words[7];
};

struct Table {
  constexpr Table() {
    for (int i = 0; i < 40; ++i) {
      rows[i] = {i % 3 == 0, static_cast<Mode>(i % 4), static_cast<std::int16_t>(20 - i * i), 0x9E3779B9U * i,
                 7};
      bytes[i] = static_cast<std::uint8_t>(92 + 37 * i);
    }
  }
  Small rows[40] = {};
  std::uint8_t bytes[40] = {};
};

inline Word digest(Small s) { return s.word + s.count * 8 + static_cast<Word>(s.mode) * 2 + s.flag + s.tag; }

inline Word digest(Large large) {
  large.words[0] ^= large.words[6];  // the caller's copy stays
  return large.words[0] + large.words[3];
}

inline Word branches(Word x, Word y) {
  if ((x & 3) == 0 && (y & 1) != 0) return 11;
  Word result = y;
  switch (x >> 2 & 7) {
    case 0:
      return y >> 3;
    case 1:
      result += 5;  // fall through
    case 2:
      result ^= x;
      break;
    case 4:
    case 6:
      if (y > x || (y & 8) != 0) break;
      result = ~result;
      break;
    default:
      result = x < y ? x : y - x;
  }
  for (int bit = 0; bit < 8; ++bit) {
    if ((y >> bit & 1) == 0) continue;
    if ((x >> bit & 1) != 0) break;
    result += bit;
    if ((result & 15) == 3) return result * 10;
  }
  return result / 8 + result % 4;
}

MODMILL_MODULE inline Word stateless(Word x, ap_int<9> y) { return x + y; }

class Accumulator {
 public:
  ap_int<20> total() const { return total_; }
  void reset() { mode_ = Mode::Load; }

  MODMILL_MODULE Small step(Small command, const ap_int<12>& addend, Word& seen) {
    seen ^= memory_.data();
    memory_.step({command.flag, command.word}, {mode_ == Mode::Run, command.tag, total_});
    const Small before = {total_ < 0, mode_, static_cast<std::int16_t>(total_.to_int()), command.word, 1};
    if (mode_ == Mode::Load) total_ = addend;
    if (mode_ == Mode::Run) total_ += addend;
    mode_ = command.mode;
    return before;
  }

 private:
  modmill::Ram<13, 8, 1, modmill::Storage::Lut> memory_;
  ap_int<20> total_ = -5;
  Mode mode_ = Mode::Run;
};

class Pair {
 public:
  const Accumulator& second() const { return halves_[1]; }
  void reset() { halves_[0].reset(); }  // so the two cannot share a module

  MODMILL_MODULE ap_uint<70> step(Small command, Large large) {
    Word seen = digest(large);
    const Small first = halves_[0].step(command, command.count, seen);
    if (command.flag) halves_[1].step(first, halves_[0].total(), seen);
    return ap_uint<70>(seen) << 38 | digest(first);
  }

 private:
  Accumulator halves_[2];
};

class Top {
 public:
  using Input = Ports<8>;
  using Output = Ports<20>;

  void reset() {
    for (Pair& pair : pairs_) pair.reset();
    held_ = {true, Mode::Drain, -2, 3, 4};
  }

  MODMILL_MODULE Output step(const Input& in) {
    static constexpr Table kTable;
    const Word x = in.word[0];
    const Word y = in.word[1];
    const Small small = {(x & 1) != 0, static_cast<Mode>(y & 3), static_cast<std::int16_t>(in.word[2]),
                         in.word[3], static_cast<std::uint8_t>(in.word[4])};
    Large large;
    std::memcpy(&large, &in, sizeof large);
    Output out;
    std::memset(&out, 0x5A, sizeof out);

    out.word[0] = branches(x, y);
    out.word[1] = digest(large) ^ large.words[0];
    out.word[2] = digest(held_);
    if (small.flag) held_ = (y & 4) != 0 ? small : kTable.rows[std::min(in.word[5] & 63, Word{39})];
    out.word[3] = kTable.bytes[(x & 31) + 8];

    out.word[4] = grid_[x & 3][y & 1].to_uint() + file_[in.word[2] & 7];
    grid_[y >> 4 & 3][x >> 4 & 1] = in.word[6];
    file_[in.word[3] & 7] += static_cast<std::uint8_t>(x);
    Word& either = small.flag ? left_ : right_;
    either += y;
    out.word[5] = left_ ^ right_;

    const ap_uint<12> place = in.word[7];
    wide_ = (wide_ >> 77) ^ (gather<4096>(in, 0) << place);
    wide_[place] = small.flag;
    out.word[6] = fold(wide_) + wide_[y & 4095] + wide_.xor_reduce();
    ap_uint<100> field = gather<100>(in, 2);
    field.range((x & 63) + 20, x & 63) = y;
    out.word[7] = fold(field) + field.range((y & 31) + 9, y & 31).to_uint();

    const auto scaled = [&](int factor) { return static_cast<int>(small.count) * factor; };
    out.word[8] = static_cast<Word>(scaled(-23) + scaled(255) + (scaled(1) >> (y & 15)));
    out.word[9] = fold<43>(product_.pass(modmill::dsp_multiply(ap_int<25>(x), ap_int<18>(y))));
    out.word[10] = stateless(x, y) ^ stateless(y, 3);

    out.word[11] = pairs_[1].second().total().to_uint();
    out.word[12] = fold(pairs_[0].step(small, large));
    if ((y & 16) != 0) out.word[13] = fold(pairs_[1].step(held_, large));
    out.word[14] = pairs_[1].second().total().to_uint();

    out.word[15] = fold(block_.data());
    out.word[16] = fold(ultra_.data());
    block_.step({(x & 2) != 0, x >> 8}, {(y & 2) != 0, y >> 8, gather<40>(in, 2)});
    if (small.flag) {
      ultra_.step({true, x}, {false, 0, 0});
    } else {
      ultra_.step({false, 0}, {true, y, gather<80>(in, 3)});
    }
    out.word[17] = static_cast<Word>(__builtin_popcount(x));
    out.word[18] = static_cast<Word>((std::uint64_t{x} * y) >> 32);
    return out;
  }

 private:
  Small held_ = {};
  ap_int<11> grid_[4][2] = {};
  std::array<std::uint8_t, 8> file_ = {{1, 2, 3}};
  Word left_ = 1;
  Word right_ = 0xFFFFFFFF;
  ap_uint<4096> wide_ = 0;
  modmill::Delay<ap_int<43>, 3> product_;
  Pair pairs_[2];
  modmill::Ram<40, 16, 1> block_;
  modmill::Ram<80, 4, 1, modmill::Storage::Ultra> ultra_;
};
