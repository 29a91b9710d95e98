// A RAM with one write port and one registered read port.
#pragma once

#include <ap_int.h>

#include "common/consumer.hpp"
#include "common/math.hpp"

namespace modmill {

enum class Storage : unsigned char { Block, Ultra, Lut };

// Call step() once a clock; data() shows a read from the next clock on, until the next read. A read of the
// address being written returns the old word.
//
// `Distance` is the promise made to Vitis: no word is read sooner than that many clocks after it was
// written. C simulation checks it.
template <int Bits, int Depth, int Distance, Storage Kind = Storage::Block>
class Ram {
  static_assert(Distance >= 1, "a word can be read one clock after it was written, at the earliest");

 public:
  using Address = ap_uint<bits_for(Depth - 1)>;
  using Data = ap_uint<Bits>;

  struct Read {
    bool enable;
    Address address;
  };
  struct Write {
    bool enable;
    Address address;
    Data data;
  };

  Data data() const { return data_; }

#ifdef MODMILL_OPEN_FLOW
  // The translator writes the RAM itself, in the form that synthesis tools recognise.
  __attribute__((section("modmill_ram"))) void step(const Read& read, const Write& write) {}

 private:
#else
  void step(const Read& read, const Write& write) {
#pragma HLS INLINE
#pragma HLS DEPENDENCE variable=words_ inter RAW distance=Distance true
    bind(Tag<Kind>());
    check(read, write);
    if (read.enable) data_ = words_[read.address];
    if (write.enable) words_[write.address] = write.data;
  }

 private:
  // A template cannot choose a pragma's keyword, so an overload does.
  template <Storage>
  struct Tag {};
  void bind(Tag<Storage::Block> /*kind*/) {
#pragma HLS INLINE
#pragma HLS BIND_STORAGE variable=words_ type=ram_s2p impl=bram
  }
  void bind(Tag<Storage::Ultra> /*kind*/) {
#pragma HLS INLINE
#pragma HLS BIND_STORAGE variable=words_ type=ram_s2p impl=uram
  }
  void bind(Tag<Storage::Lut> /*kind*/) {
#pragma HLS INLINE
#pragma HLS BIND_STORAGE variable=words_ type=ram_s2p impl=lutram
  }

#if MODMILL_CHECKS
  void check(const Read& read, const Write& write) {
    if (read.enable) {
      MODMILL_ASSERT(read.address < Depth, "RAM read past the end");
      MODMILL_ASSERT(clock_ >= readable_at_[read.address], "RAM read sooner than its DEPENDENCE distance");
    }
    if (write.enable) {
      MODMILL_ASSERT(write.address < Depth, "RAM write past the end");
      readable_at_[write.address] = clock_ + Distance;
    }
    ++clock_;
  }
  long long clock_ = 0;
  long long readable_at_[Depth] = {};
#else
  void check(const Read& /*read*/, const Write& /*write*/) {}
#endif

#ifdef __SYNTHESIS__
  Data words_[Depth];  // an initialiser would become a clearing loop
#else
  Data words_[Depth] = {};
#endif
#endif
  Data data_ = 0;
};

}  // namespace modmill
