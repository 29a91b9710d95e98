// What the scheduler and the loader tell the channels. All zeros means nothing to do.
#pragma once

#include <ap_int.h>

#include <cstdint>

#include "rns/instruction.hpp"
#include "rns/shape.hpp"

namespace modmill {
namespace rns {

// A channel has three lanes, each an operand register and a MAC. X and Y compute only p_x and p_y. Omega
// computes p_omega, and every other sum.
enum class LaneName : std::uint8_t { Omega, X, Y };

// What an operand register takes. An idle lane adds the broadcast zero, and so keeps its sum.
enum class Source : std::uint8_t { Broadcast, Residue, Quotient, Neighbour };

struct LaneOrder {
  Source source = Source::Broadcast;
  bool first = false;        // this term starts a sum
  bool gamma = false;        // the broadcast is the lane's reduction factor
  bool swept = false;        // the operand counts towards that factor
  bool first_swept = false;  // and is the first to
};

// A word in a RAM that has a bank for each slot.
template <class S, class Index>
struct Access {
  bool enable = false;
  typename S::Slot slot = 0;
  Index index = 0;
};

using RegisterIndex = ap_uint<3>;

template <class S>
struct Reads {
  Access<S, RegisterIndex> left;
  Access<S, typename S::RowIndex> right;
  Access<S, typename S::InverseIndex> inverse;
  bool copies = false;
  typename S::Slot copies_slot = 0;
};

// Where a lane's reduced sum goes.
template <class S>
struct Destination {
  typename S::Slot slot = 0;
  bool to_left = false;
  RegisterIndex left = 0;
  bool to_right = false;
  typename S::RowIndex right = 0;
};

// One clock's terms. The ring delays each part until its stage of the pipeline.
template <class S>
struct Orders {
  Reads<S> reads;
  LaneOrder omega;
  LaneOrder operands;          // lanes X and Y
  Feed feed = Feed::Zero;      // of lane Omega
  bool copy_operands = false;  // lanes X and Y keep what `left` and `right` read
  bool ends_limb = false;      // this term completes the limb channel's sum
  LaneName reduce = LaneName::Omega;
  Destination<S> destination;
};

// One value from the key record, on its way to a memory.
template <class S>
struct Store {
  Memory memory = Memory::None;
  bool every_unit = false;
  typename S::Unit unit = 0;
  typename S::Slot slot = 0;
  typename S::LoadIndex index = 0;
  typename S::Constant value = 0;
};

}  // namespace rns
}  // namespace modmill
