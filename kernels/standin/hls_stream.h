// A stand-in for Xilinx's hls::stream: unbounded, with blocking access only.
#pragma once

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <deque>

namespace hls {

template <class T>
class stream {  // NOLINT(readability-identifier-naming): Xilinx's name
 public:
  stream() = default;
  explicit stream(const char* /*name*/) {}
  stream(const stream&) = delete;
  stream& operator=(const stream&) = delete;

  bool empty() const { return items_.empty(); }
  std::size_t size() const { return items_.size(); }

  void write(const T& item) { items_.push_back(item); }

  T read() {
    if (items_.empty()) {
      std::fputs("a kernel read an empty stream: in hardware it would hang\n", stderr);
      std::abort();
    }
    const T item = items_.front();
    // Keys pass through streams. The barrier keeps the compiler from dropping the store before a free().
    items_.front() = T();
    __asm__ volatile("" : : "r"(&items_.front()) : "memory");
    items_.pop_front();
    return item;
  }

 private:
  std::deque<T> items_;
};

}  // namespace hls
