#include "vortex/decode/gpu_reader.hpp"

#include <cstring>

#include "core/fork.hpp"
#include "core/shape.hpp"
#include "vortex/kernels/lanes.hpp"
#include "vortex/kernels/text.hpp"
#include "vortex/types.hpp"

namespace squall::vortex::gpu {
namespace {

using core::FeedReader;

static_assert(FeedReader::least_rows == index_rows);

/// The decoders, in a namespace, since a program's kernels have names of their own.
std::string_view library() {
  return core::made_once([] {
    return fmt::format(
        "{}{}namespace decoders {{\n{}{}{}}}\n", text::lanes, text::operands, text::common,
        source_of_steps(
            "per_thread = feed_rows / 32, vector = feed_run, decode_warps = feed_warps, reads_ahead = true"),
        text::reader);
  });
}

template <class Record>
Record record_at(const Plan& plan, std::int64_t offset) {
  Record record{};
  std::memcpy(&record, &plan.records[offset], sizeof(record));
  return record;
}

/// Code for what no chunk has, such as patches, would cost a program's kernel registers and shared memory.
std::string cascade_for_reader(const Plan& plan, const Launch& launch) {
  const auto greatest = [&](std::size_t step, auto Operands::*member) {
    const auto offset = static_cast<std::int64_t>(launch.offset + sizeof(JobHeader) + step * sizeof(Operands));
    std::uint64_t most = 0;
    for (std::int64_t n = 0; n < launch.jobs; ++n)
      most = std::max<std::uint64_t>(most, record_at<Operands>(plan, offset + n * launch.job_bytes).*member);
    return most;
  };
  std::string cascade;
  std::size_t step = 0;
  for (std::string_view rest = launch.shape.cascade; !rest.empty();) {
    // Only the names of steps start with a capital.
    std::string_view word = rest.substr(0, std::min(rest.find_first_of("<> "), rest.size() - 1) + 1);
    rest.remove_prefix(word.size());
    if (word.front() >= 'A' && word.front() <= 'Z') {
      if (word == "Patch<" && greatest(step, &Operands::place_count) == 0) word = "Idle<";
      const std::uint64_t half = rest.starts_with("u64") ? 32 : rest.starts_with("u32") ? 16 : 0;
      if (word == "Unpack<" && greatest(step, &Operands::first) <= half) word = "NarrowUnpack<";
      cascade += "decoders::";
      ++step;
    }
    cascade += word;
  }
  return cascade;
}

std::vector<std::byte> write_directory(std::vector<Stretch> stretches) {
  std::ranges::sort(stretches, {}, &Stretch::end);
  constexpr std::int64_t unit = alignof(Stretch);
  const std::int64_t rows = stretches.empty() ? 0 : stretches.back().end;
  std::vector<std::uint32_t> offsets(core::round_up(core::divide_up(rows, directory_rows), unit / 4));
  const std::int64_t start = 4 * std::ssize(offsets);
  for (std::int64_t n = 0, stretch = 0; n * directory_rows < rows; ++n) {
    while (stretches[stretch].end <= n * directory_rows) ++stretch;
    offsets[n] = static_cast<std::uint32_t>((start + stretch * std::int64_t{sizeof(Stretch)}) / unit);
  }
  stretches.push_back({});
  std::vector<std::byte> directory(start + stretches.size() * sizeof(Stretch));
  std::ranges::copy(std::as_bytes(std::span(offsets)), directory.begin());
  std::ranges::copy(std::as_bytes(std::span(stretches)), directory.begin() + start);
  return directory;
}

}  // namespace

Reading plan_reading(const Plan& plan, std::size_t output, Address records, Address indices) {
  const std::vector<Launch>& launches = plan.outputs[output];
  if (launches.empty()) return {};
  std::vector<Stretch> stretches;
  std::string cascades;
  // The lowest bit of each tells how all of those are aligned.
  std::int64_t starts = block_rows, offsets = block_rows;
  for (int variant = 0; variant < std::ssize(launches); ++variant) {
    const Launch& launch = launches[variant];
    cascades += ", " + cascade_for_reader(plan, launch);
    for (std::int64_t n = 0; n < launch.jobs; ++n) {
      const std::int64_t start = launch.offset + n * launch.job_bytes, steps = start + std::int64_t{sizeof(JobHeader)};
      const auto job = record_at<JobHeader>(plan, start);
      starts |= job.begin | job.place;
      for (std::int64_t step = steps; step < start + launch.job_bytes; step += sizeof(Operands))
        offsets |= record_at<Operands>(plan, step).offset;
      stretches.push_back({job.place + job.end - job.begin, job.begin - job.place, records + steps, indices, variant});
    }
  }
  const bool is_tiled = starts % FeedReader::least_rows == 0, has_deltas = cascades.find("Delta") != std::string::npos;
  FeedReader reader{library(), fmt::format("decoders::Reader<{}{}>", is_tiled, cascades),
                    static_cast<int>(launches.size())};
  if ((starts | offsets) % block_rows == 0 && !has_deltas) reader.most_rows = block_rows;
  // Joined tiles double the shared memory, and deltas take twice as much again.
  reader.most_block_rows /= has_deltas ? 4 : is_tiled ? 1 : 2;
  return {std::move(reader), write_directory(std::move(stretches))};
}

}  // namespace squall::vortex::gpu
