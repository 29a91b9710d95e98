#include "card/cards.hpp"

#include <stdexcept>

namespace modmill::card {

std::shared_ptr<Device> open(const Options& options) {
  if (options.device == "auto") return nullptr;
  throw std::runtime_error("this build of modmill has no XRT device; use sim, rtl or cpu");
}

}  // namespace modmill::card
