// The argument list that all kernels share. common/job.hpp describes the two buffers.
#pragma once

#include "common/job.hpp"

namespace modmill {

constexpr int kCosimWords = 1 << 17;

}  // namespace modmill

// Sizes are in words.
extern "C" void modmill_kernel(const modmill::Word* batch, modmill::Word* results, modmill::Word batch_size,
                               modmill::Word results_size);
