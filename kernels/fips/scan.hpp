// The two loops of Algorithm 4: columns i = 0 to 2s, and in each its word products, a slot at a time.
//
// m_i needs a trip through the pipeline after column i ends, and m_i n_0 another, so both are put off into
// column i + 1, whose other terms fill the wait. A column is laid out from its end, where the terms that need
// the newest m stand:
//
//   padding | operand terms | m_0 n_i ... m_(i-2) n_2 | m_(i-1) n_1 | Cancel
//
// with the Quotient term inserted kGapSlots before those last two. Only the first few columns need padding.
#pragma once

#include <ap_int.h>

#include <cstdint>

#include "common/math.hpp"
#include "fips/signals.hpp"

namespace modmill {
namespace fips {

template <class Build>
class Scan {
  using S = Signals<Build>;

 public:
  using Slot = typename S::Slot;

  void reset() {
    running_ = false;
    placed_.move = chosen_.move = Move::Clear;
    slot_.control = {};
  }

  // Its move is Clear between products.
  const Slot& slot() const { return slot_; }

  void start() {
#pragma HLS INLINE
    running_ = opens_ = true;
    slots_left_ = kShortestColumn - 1;
    column_ = {Part::First, 0, 0, 0, 1};
    next_ = {Part::Low, 1, 0, 1, 2};
  }

  // Once a slot. Three stages turn the counters into word indices.
  void advance(typename S::WordIndex last_word, bool equal) {
#pragma HLS INLINE
    slot_ = pair_up(chosen_, equal);
    chosen_ = choose(placed_);
    placed_ = place();
    if (running_) count(last_word, equal);
  }

 private:
  static constexpr int kLanes = S::kLanes;
  // Slots that follow the Quotient term's. With one lane, m_(i-1) n_1 is in the last slot but one.
  static constexpr int kAfterQuotient = S::kGapSlots + (kLanes == 1 ? 1 : 0);
  static constexpr int kShortestQuotientColumn = S::kGapSlots + kAfterQuotient;
  // A high column's word and the previous column's difference need a write slot each.
  static constexpr int kShortestColumn = 2;

  using Index = ap_uint<bits_for(2 * S::kWords + 4 + kLanes * kShortestQuotientColumn)>;

  enum class Part : std::uint8_t { First, Low, Middle, High, Last };  // i = 0, i < s, i = s, i < 2s, i = 2s

  // Both indices of a term lie in first..top, which holds `pairs` values.
  struct Column {
    Part part;
    Index i;
    Index first;
    Index top;
    Index pairs;
  };

  struct Stage {
    Column column;
    Move move;
    bool closes;  // the column's last slot
    PerLane<Term> terms;
    PerLane<Index> indices;
  };

  static bool has_quotient(const Column& column) {
    return column.part == Part::Low || column.part == Part::Middle;
  }

  static Column following(const Column& column, Index last_word) {
#pragma HLS INLINE
    if (column.i == last_word) return {Part::Middle, column.i + 1, 1, column.top, column.pairs - 1};
    if (column.part == Part::Low) return {Part::Low, column.i + 1, 0, column.top + 1, column.pairs + 1};
    const Part part = column.pairs == 0 ? Part::Last : Part::High;
    return {part, column.i + 1, column.first + 1, column.top, column.pairs - 1};
  }

  // A low column's `pairs` reduction terms count Cancel as the one with n_0; the middle column's do not.
  static Index terms_in(const Column& column, bool equal) {
#pragma HLS INLINE
    const Index operands = equal ? Index((column.pairs + 1) >> 1) : column.pairs;
    const ap_uint<2> put_off = column.part == Part::Middle ? 2 : column.part == Part::Low ? 1 : 0;
    return operands + column.pairs + put_off;
  }

  // Slots of a column, less one.
  static Index last_slot(const Column& column, Index terms) {
#pragma HLS INLINE
    if (column.part == Part::Last) return 0;
    if (has_quotient(column) && terms <= kLanes * kShortestQuotientColumn) return kShortestQuotientColumn - 1;
    if (terms <= kLanes * kShortestColumn) return kShortestColumn - 1;
    return Index(terms - 1) >> (kLanes - 1);
  }

  // next_terms_ is a slot late, which the shortest column allows.
  void count(Index last_word, bool equal) {
#pragma HLS INLINE
    const Index next_terms = next_terms_;
    next_terms_ = terms_in(next_, equal);
    opens_ = slots_left_ == 0;
    if (opens_) {
      running_ = column_.part != Part::Last;
      slots_left_ = last_slot(next_, next_terms);
      column_ = next_;
      next_ = following(next_, last_word);
    } else {
      --slots_left_;
    }
  }

  // Numbers each lane's term from the column's end, so that reduction terms get the index of their n.
  Stage place() const {
#pragma HLS INLINE
    Stage stage = {};
    stage.column = column_;
    stage.move = !running_ ? Move::Clear : opens_ ? Move::Shift : Move::Keep;
    stage.closes = slots_left_ == 0;
  place_lanes:
    for (int lane = 0; lane < kLanes; ++lane) {
#pragma HLS UNROLL
      const Index position = (slots_left_ << (kLanes - 1)) | lane;
      const bool before_quotient = position > kLanes * kAfterQuotient;
      const bool quotient = lane == 0 && has_quotient(column_) && slots_left_ == kAfterQuotient;
      stage.terms[lane] = quotient ? Term::Quotient : Term::Reduction;
      if (has_quotient(column_)) {
        stage.indices[lane] = before_quotient ? Index(position - 1) : position;
      } else {
        stage.indices[lane] = position + column_.first;
      }
    }
    return stage;
  }

  // Numbers past `top` start again from `first`, as the index of b.
  static Stage choose(const Stage& placed) {
#pragma HLS INLINE
    Stage stage = placed;
  choose_lanes:
    for (int lane = 0; lane < kLanes; ++lane) {
#pragma HLS UNROLL
      const Index index = placed.indices[lane];
      if (placed.terms[lane] == Term::Quotient) {
        stage.indices[lane] = 1;
      } else if (lane == 0 && index == 0) {
        stage.terms[lane] = placed.column.part == Part::First ? Term::None : Term::Cancel;
        stage.indices[lane] = 1;
      } else if (index > placed.column.top) {
        stage.terms[lane] = Term::Operands;
        stage.indices[lane] = index - placed.column.pairs;
      }
    }
    return stage;
  }

  // A square takes a term below the diagonal twice (formula 4), one on it once (5), and none above it (3).
  static Term operand_term(const Column& column, Index index, bool equal) {
#pragma HLS INLINE
    if (!equal) return index <= column.top ? Term::Operands : Term::None;
    const Index diagonal = column.i >> 1;
    if (index > diagonal || column.part == Part::Last) return Term::None;
    return index == diagonal && !column.i[0] ? Term::Operands : Term::Doubled;
  }

  static Slot pair_up(const Stage& chosen, bool equal) {
#pragma HLS INLINE
    const Column& column = chosen.column;
    const bool active = chosen.move != Move::Clear;
    Slot slot = {};
    Control& control = slot.control;
  pair_lanes:
    for (int lane = 0; lane < kLanes; ++lane) {
#pragma HLS UNROLL
      const Index index = chosen.indices[lane];
      Term term = chosen.terms[lane];
      if (term == Term::Operands) term = operand_term(column, index, equal);
      control.terms[lane] = active ? term : Term::None;
      slot.factors[lane] = {column.i - index, term == Term::Cancel ? Index(0) : index};
    }
    control.move = chosen.move;
    const bool low = column.part == Part::First || column.part == Part::Low;
    if (active && chosen.closes) {
      control.outcome = low                         ? Outcome::LowWord
                        : column.part == Part::Last ? Outcome::TopBit
                                                    : Outcome::HighWord;
      control.word = typename S::WordIndex(low ? column.i : Index(column.first - 1));
    } else {
      control.outcome = control.terms[0] == Term::Quotient ? Outcome::Quotient : Outcome::Nothing;
      control.word = slot.factors[0].left;
    }
    return slot;
  }

  bool running_ = false;
  bool opens_ = false;  // the column's first slot
  Index slots_left_ = 0;
  Index next_terms_ = 0;
  Column column_ = {};
  Column next_ = {};
  Stage placed_ = {};
  Stage chosen_ = {};
  Slot slot_ = {};
};

}  // namespace fips
}  // namespace modmill
