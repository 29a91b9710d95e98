// The argument list that all kernels share. common/job.hpp describes the two buffers.
#pragma once

// Xilinx's integers stop at 1024 bits unless this precedes ap_int.h. Vitis allows no more than 4096.
#define AP_INT_MAX_W 4096

#include "common/job.hpp"

namespace modmill {

constexpr int kCosimWords = 1 << 17;

}  // namespace modmill

// Sizes are in words.
extern "C" void modmill_kernel(const modmill::Word* batch, modmill::Word* results, modmill::Word batch_size,
                               modmill::Word results_size);
