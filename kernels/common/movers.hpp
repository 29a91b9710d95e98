// The three tasks of the top function. Data flows one way: deal -> N x run_core -> collect.
//
// They are templates over the stream type, so that tests can run them on bounded streams.
//
// A core is a struct of registers with this interface; everything but step() reads registers only:
//   static constexpr Plan plan(Request)            how this build carries out a request
//   kBuildId, kGroupWordsIn, kGroupWordsOut        its identity, and the most words in a group
//   wants_input(), has_output(), output(), done()  this clock's transfers; done() ends a group
//   step(input)                                    one clock, taken only when both transfers can happen
//   reset(), trace()                               control registers: clear them, show them
// A group is its operation, the plan's settings, then each job's key record and operands.
#pragma once

#include <cstdint>

#include "common/job.hpp"
#include "common/math.hpp"

namespace modmill {

// Bounds the loop of a core whose state was corrupted. The slowest real group needs about 2^41 clocks.
constexpr std::uint64_t kMaxGroupClocks = std::uint64_t{1} << 42;

// The dealer runs at most a group in each FIFO and one in the core ahead of the collector.
constexpr int kTicketPreamble = 6;
constexpr int ticket_depth(int cores) { return kTicketPreamble + 3 * cores; }

namespace movers {

template <int Cores, class Stream>
void send(Stream (&to_cores)[Cores], int core, Word word) {
#pragma HLS INLINE
pick_core:
  for (int i = 0; i < Cores; ++i) {
#pragma HLS UNROLL
    if (i == core) to_cores[i].write(word);
  }
}

template <int Cores, class Stream>
Word receive(Stream (&from_cores)[Cores], int core) {
#pragma HLS INLINE
  Word word = 0;
pick_core:
  for (int i = 0; i < Cores; ++i) {
#pragma HLS UNROLL
    if (i == core) word = from_cores[i].read();
  }
  return word;
}

// The two burst loops stay functions of their own: Vitis infers no burst beside other accesses to a bundle.
template <int Cores, class Stream>
void send_burst(Stream (&to_cores)[Cores], int core, const Word* from, Word count) {
#pragma HLS INLINE off
read_burst:
  for (Word i = 0; i < count; ++i) {
#pragma HLS PIPELINE II=1
#pragma HLS LOOP_TRIPCOUNT max=1024
    send(to_cores, core, from[i]);
  }
}

template <int Cores, class Stream>
void receive_burst(Stream (&from_cores)[Cores], int core, Word* to, Word count, bool withhold) {
#pragma HLS INLINE off
write_burst:
  for (Word i = 0; i < count; ++i) {
#pragma HLS PIPELINE II=1
#pragma HLS LOOP_TRIPCOUNT max=256
    const Word limb = receive(from_cores, core);
    to[i] = withhold ? 0 : limb;
  }
}

template <int Cores, class Stream>
void send_command(Stream (&to_cores)[Cores], int core, Operation operation, const Plan& plan) {
#pragma HLS INLINE
  send(to_cores, core, static_cast<Word>(operation));
send_settings:
  for (int i = 0; i < kSettings; ++i) {
#pragma HLS PIPELINE II=1
    send(to_cores, core, plan.settings[i]);
  }
}

struct Batch {
  Request request = {};
  Plan plan;
  Word keys = 0;
  Word jobs = 0;  // 0 if the batch is refused
};

// Nothing in the header is trusted: a batch that would read or write past a buffer is refused whole.
template <class Core>
Batch read_header(const Word* batch, Word batch_size, Word results_size) {
#pragma HLS INLINE
  Word header[kHeaderWords] = {};
#pragma HLS ARRAY_PARTITION variable=header complete
  const Word present = batch_size < kHeaderWords ? 0 : kHeaderWords;
read_fields:
  for (Word i = 0; i < present; ++i) {
#pragma HLS PIPELINE II=1
#pragma HLS LOOP_TRIPCOUNT max=kHeaderWords
    header[i] = batch[i];
  }
  const Word operation = header[kHeaderOperation];
  Batch parsed;
  parsed.request = {static_cast<Operation>(operation), header[kHeaderOperandBits],
                    header[kHeaderExponentBits]};
  parsed.keys = header[kHeaderKeyCount];
  if (header[kHeaderFormat] != kJobFormat) {
    parsed.plan = refusal(Status::UnknownFormat);
  } else if (header[kHeaderBuildId] != Core::kBuildId) {
    parsed.plan = refusal(Status::WrongBuild);
  } else if (operation == static_cast<Word>(Operation::Wipe) || operation >= kOperations) {
    parsed.plan = refusal(Status::UnsupportedOperation);
  } else {
    parsed.plan = Core::plan(parsed.request);
  }
  if (parsed.plan.status != Status::Ok) return parsed;
  // Key 0 stands in for a bad index, so it must be inside the buffer.
  const Word keys_read = larger<Word>(parsed.keys, 1);
  const Word jobs = header[kHeaderJobCount];
  if (jobs != 0 && (batch_words(parsed.request, parsed.plan, keys_read, jobs) > batch_size ||
                    result_words(parsed.plan, jobs) > results_size)) {
    parsed.plan.status = Status::BufferTooSmall;
  } else {
    parsed.jobs = jobs;
  }
  return parsed;
}

// Sends one group, padding a short one with its last job. Returns a bit for each job with a bad key index.
template <int Cores, class Stream>
Word deal_group(Stream (&to_cores)[Cores], int core, const Word* batch, const Batch& work, Word first_job) {
#pragma HLS INLINE
  const Word operands = operand_words(work.request, work.plan);
  const Word job_table = kHeaderWords + work.keys * work.plan.key_words;
  Word bad_keys = 0;
  send_command(to_cores, core, work.request.operation, work.plan);
deal_jobs:
  for (Word slot = 0; slot < work.plan.group_jobs; ++slot) {
#pragma HLS PIPELINE off
#pragma HLS LOOP_TRIPCOUNT max=kMaxGroupJobs
    const Word job = job_table + smaller(first_job + slot, work.jobs - 1) * (1 + operands);
    Word key = batch[job];
    if (key >= work.keys) {
      key = 0;
      bad_keys |= Word{1} << slot;
    }
    send_burst(to_cores, core, batch + (kHeaderWords + key * work.plan.key_words), work.plan.key_words);
    send_burst(to_cores, core, batch + job + 1, operands);
  }
  return bad_keys;
}

}  // namespace movers

// Deals whole groups round-robin. Each core first learns how many it gets, and is wiped after its last.
template <class Core, int Cores, class Stream>
void deal(const Word* batch, Word batch_size, Word results_size, Stream (&to_cores)[Cores], Stream& tickets) {
  // Sizes and addresses are computed once a job at most, so one multiplier will do.
#pragma HLS ALLOCATION operation instances=mul limit=1
  const movers::Batch work = movers::read_header<Core>(batch, batch_size, results_size);
  const Word groups = ceil_div(work.jobs, work.plan.group_jobs);
  tickets.write(static_cast<Word>(work.plan.status));
  tickets.write(groups);
  tickets.write(work.jobs);
  tickets.write(work.plan.group_jobs);
  tickets.write(work.plan.result_limbs);
  tickets.write(work.plan.reports_status ? 1 : 0);

  const Word rounds = groups / Cores;
  const Word left_over = groups % Cores;
announce:
  for (int core = 0; core < Cores; ++core) {
#pragma HLS UNROLL
    to_cores[core].write(rounds + (static_cast<Word>(core) < left_over ? 1 : 0));
  }

  int core = 0;
deal_groups:
  for (Word group = 0; group < groups; ++group) {
#pragma HLS PIPELINE off
#pragma HLS LOOP_TRIPCOUNT max=1024
    tickets.write(movers::deal_group(to_cores, core, batch, work, group * work.plan.group_jobs));
    core = core == Cores - 1 ? 0 : core + 1;
  }

  // Cores are wiped in the order in which they finish. The zeros overwrite the keys left in the FIFO.
  constexpr Plan kWipe = Core::plan(Request{Operation::Wipe, 0, 0});
wipe_cores:
  for (int i = 0; i < Cores; ++i) {
#pragma HLS PIPELINE off
    movers::send_command(to_cores, core, Operation::Wipe, kWipe);
  flush_fifo:
    for (int word = 0; word < Core::kGroupWordsIn; ++word) {
#pragma HLS PIPELINE II=1
      movers::send(to_cores, core, 0);
    }
    core = core == Cores - 1 ? 0 : core + 1;
  }
}

// Clocks `core` through its groups and the final wipe. A blocked stream stalls the whole pipeline.
template <class Core, class Stream>
void clock_core(Core& core, Stream& input, Stream& output) {
#pragma HLS INLINE
  const Word groups = input.read();
run_groups:
  for (Word group = 0; group <= groups; ++group) {
#pragma HLS PIPELINE off
#pragma HLS LOOP_TRIPCOUNT max=1024
  run_clocks:
    for (std::uint64_t clock = 0; clock < kMaxGroupClocks; ++clock) {
      // A free-running pipeline spares the enable that would otherwise reach every register.
#pragma HLS PIPELINE II=1 style=frp
#pragma HLS LOOP_TRIPCOUNT max=1000000
      const bool done = core.done();
      Word word = 0;
      if (core.wants_input()) word = input.read();
      if (core.has_output()) output.write(core.output());
      core.step(word);
      if (done) break;
    }
  }
drain_zeros:
  for (int word = 0; word < Core::kGroupWordsIn; ++word) {
#pragma HLS PIPELINE II=1
    input.read();
  }
}

template <class Core, class Stream>
void run_core(Stream& input, Stream& output) {
#pragma HLS INLINE recursive
  Core core;
  core.reset();  // ap_int members start undefined, so a core relies on this alone
  clock_core(core, input, output);
}

// Writes results in job order, and drops those of the jobs that padded the last group.
template <int Cores, class Stream>
void collect(Stream (&from_cores)[Cores], Stream& tickets, Word* results, Word results_size) {
  const Word batch_status = tickets.read();
  const Word groups = tickets.read();
  const Word jobs = tickets.read();
  const Word group_jobs = tickets.read();
  const Word limbs = tickets.read();
  const bool reports_status = tickets.read() != 0;
  int core = 0;
  Word job = 0;
  Word record = 1;
collect_groups:
  for (Word group = 0; group < groups; ++group) {
#pragma HLS PIPELINE off
#pragma HLS LOOP_TRIPCOUNT max=1024
    const Word bad_keys = tickets.read();
  collect_jobs:
    for (Word slot = 0; slot < group_jobs; ++slot) {
#pragma HLS PIPELINE off
#pragma HLS LOOP_TRIPCOUNT max=kMaxGroupJobs
      const bool bad_key = ((bad_keys >> slot) & 1) != 0;
      if (job < jobs) {
        movers::receive_burst(from_cores, core, results + record + 1, limbs, bad_key);
      } else {
      drop_padding:
        for (Word i = 0; i < limbs; ++i) {
#pragma HLS PIPELINE II=1
#pragma HLS LOOP_TRIPCOUNT max=256
          movers::receive(from_cores, core);
        }
      }
      Word status = static_cast<Word>(Status::Ok);
      if (reports_status) status = movers::receive(from_cores, core);
      if (job < jobs) results[record] = bad_key ? static_cast<Word>(Status::BadKeyIndex) : status;
      record += 1 + limbs;
      ++job;
    }
    core = core == Cores - 1 ? 0 : core + 1;
  }
  if (results_size != 0) results[0] = batch_status;
}

}  // namespace modmill
