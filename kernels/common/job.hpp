// The job format that every kernel shares with the host. Plain C++14, so that the host can include it.
//
//   batch:   header | key_count key records | job_count x (key index, operand limbs)
//   results: batch status | job_count x (job status, result limbs)
//
// Numbers are unsigned and low limb first, one limb to a 32-bit word.
#pragma once

#include <cstdint>

namespace modmill {

using Word = std::uint32_t;

constexpr Word kJobFormat = 0x4D4D0001;  // "MM", version 1

enum HeaderField : std::uint8_t {
  kHeaderFormat,
  kHeaderBuildId,  // which kernel and parameters the key records were made for
  kHeaderOperation,
  kHeaderOperandBits,
  kHeaderExponentBits,
  kHeaderKeyCount,
  kHeaderJobCount,
  kHeaderWords
};

enum class Operation : std::uint8_t {
  Wipe,       // clears a core; ends every run, and is never requested by a host
  MulMod,     // x, y -> x y mod n
  PowMod,     // x -> x^e mod n
  RsaCrt,     // c mod 2^operand_bits, c >> operand_bits -> c^d mod pq
  MulBinary,  // x, y -> x y mod n in GF(2)[t]
};
constexpr int kOperations = 5;

enum class Status : std::uint8_t {
  Ok,
  // Of a whole batch:
  UnknownFormat,
  WrongBuild,
  UnsupportedOperation,
  UnsupportedWidth,
  BufferTooSmall,
  // Of one job:
  BadKeyIndex,
  FaultDetected,
};

// Everything public about a batch. A constant-time kernel's cycle count depends on nothing else.
struct Request {
  Operation operation;
  Word operand_bits;   // bounds the modulus (under CRT, the larger prime); operands are below 2^operand_bits
  Word exponent_bits;  // bounds the exponent; equals operand_bits when it is secret, 0 when there is none
};

// Whether a build for operands of `widest` bits can take the request.
constexpr bool fits(const Request& request, int widest) {
  return request.operand_bits != 0 && request.operand_bits <= static_cast<Word>(widest) &&
         request.exponent_bits <= static_cast<Word>(widest);
}

constexpr int kSettings = 12;  // 16-bit run-time values that a core reads before each group

// How one build carries out a request. Kernel and host compute it with the same function, so a host
// cannot ask a core for a schedule that does not work.
struct Plan {
  Status status = Status::Ok;
  Word group_jobs = 1;  // jobs that a core interleaves; at most kMaxGroupJobs
  Word key_words = 0;
  Word limb_bits = 0;           // of operands and results
  Word operand_limbs = 0;       // of each operand
  Word result_limbs = 0;        // the result is fully reduced
  bool reports_status = false;  // the core sends a Status after each job's result
  Word products = 0;            // modular products in sequence for one job, for reports
  Word settings[kSettings] = {};
};

constexpr Word kMaxGroupJobs = 32;

constexpr Plan refusal(Status status) {
  Plan plan;
  plan.status = status;
  return plan;
}

constexpr Word operand_count(Operation operation) { return operation == Operation::PowMod ? 1 : 2; }

constexpr Word operand_words(const Request& request, const Plan& plan) {
  return operand_count(request.operation) * plan.operand_limbs;
}

// Sizes of the two buffers, in 64 bits so that no header can make them wrap.
constexpr std::uint64_t batch_words(const Request& request, const Plan& plan, Word keys, Word jobs) {
  return kHeaderWords + std::uint64_t{keys} * plan.key_words +
         std::uint64_t{jobs} * (1 + operand_words(request, plan));
}

constexpr std::uint64_t result_words(const Plan& plan, Word jobs) {
  return 1 + std::uint64_t{jobs} * (1 + plan.result_limbs);
}

}  // namespace modmill
