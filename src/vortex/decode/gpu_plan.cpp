#include "vortex/decode/gpu_plan.hpp"

#include <array>

#include "core/shape.hpp"
#include "runtime/gpu.hpp"
#include "vortex/kernels/lanes.hpp"
#include "vortex/kernels/text.hpp"
#include "vortex/types.hpp"

namespace squall::vortex::gpu {
namespace {

constexpr std::array kernel_names{"Plain",       "Bitmap",      "PackBits", "Unpack",   "Sequence",
                                  "Quotient",    "Untranspose", "Adjust",   "Convert",  "Alp",
                                  "MultiplyAdd", "Between",     "Choose",   "Take",     "TakeSmall",
                                  "CheckCodes",  "Patch",       "Runs",     "RleIndex", "Delta"};

/// Five times what writers make. It bounds the time that a file can make the compiler take.
constexpr std::size_t most_steps = 64;

/// The jobs of one launch.
struct Group {
  std::vector<std::byte> records{};
  std::int64_t jobs = 0, blocks = 0;

  template <class Record>
  void append(const Record& record) {
    const Bytes bytes = std::as_bytes(std::span(&record, 1));
    records.insert(records.end(), bytes.begin(), bytes.end());
  }

  template <class Header>
  void add_job(Header header, std::int64_t own_blocks) {
    expect(blocks + own_blocks <= runtime::gpu::max_blocks, "it has more rows than a GPU can decode at once");
    header.first_block = static_cast<unsigned>(blocks);
    header.blocks = static_cast<unsigned>(own_blocks);
    append(header);
    ++jobs;
    blocks += own_blocks;
  }
};

using Groups = std::map<Shape, Group>;

/// Writes the shape and the operands of one job.
class Emitter {
 public:
  Emitter(Plan& plan, Groups& indexing, const Job& job)
      : plan_(plan), indexing_(indexing), job_(job), shape_{"", job.step.width}, tile_rows_(shape_.tile_rows()) {}

  void add_to(Groups& groups) {
    emit(job_.step, Op::plain, job_.begin, job_.end);
    const std::int64_t tiles = core::divide_up(job_.end, tile_rows_) - job_.begin / tile_rows_;
    Group& group = groups[shape_];
    group.add_job(JobHeader{0, 0, static_cast<unsigned>(job_.origin), job_.begin, job_.end, job_.place, job_.stride},
                  core::divide_up(tiles, shape_.threads() / 32));
    for (const Operands& step : operands_) group.append(step);
  }

 private:
  void open(Op op, int width, const Operands& operands) {
    shape_.cascade.append(kernel_names[static_cast<int>(op)]).append("<").append(name_of(unsigned_of(width)));
    operands_.push_back(operands);
    expect(operands_.size() <= most_steps, "a cascade has more than the {} steps that a kernel can take", most_steps);
  }

  /// A step that does nothing costs next to nothing, so chunks with and without it can share a kernel.
  static std::optional<Op> usual_wrapper(const Step& step, Op parent) {
    const bool is_packed = step.op == Op::unpack || (step.op == Op::patch && step.inputs[0].op == Op::unpack);
    if (is_packed && parent != Op::adjust && parent != Op::patch) return Op::adjust;
    if ((step.op == Op::unpack || step.op == Op::alp || step.op == Op::take_small) && parent != Op::patch)
      return Op::patch;
    return std::nullopt;
  }

  void emit(const Step& step, Op parent, std::int64_t begin, std::int64_t end) {
    if (const std::optional<Op> wrapper = usual_wrapper(step, parent)) {
      open(*wrapper, step.width, {});
      shape_.cascade += ", ";
      emit(step, *wrapper, begin, end);
      shape_.cascade += '>';
      return;
    }
    // A program that reads the column may take a block at a time.
    begin = core::round_down(begin, block_rows), end = core::round_up(end, block_rows);
    const Operands operands = operands_of(step, begin, end);
    open(step.op, step.width, operands);
    if (step.op == Op::plain) shape_.cascade += operands.table % step.width == 0 ? ", true" : ", false";
    if (step.op == Op::unpack)
      shape_.cascade += operands.table % 16 == 0 && step.offset % tile_rows_ == 0 ? ", true" : ", false";
    if (step.op == Op::delta)
      begin = core::round_down(begin + step.offset, block_rows), end = core::round_up(end + step.offset, block_rows);
    for (const Step& input : step.inputs) {
      shape_.cascade += ", ";
      emit(input, step.op, begin, end);
    }
    shape_.cascade += '>';
  }

  Operands operands_of(const Step& step, std::int64_t begin, std::int64_t end) {
    const Buffer none, &table = step.table ? step.table->buffer : none,
                       &places = step.places ? step.places->buffer : none;
    const Operands operands{reinterpret_cast<Address>(table.data),
                            step.rows,
                            step.offset,
                            step.first,
                            step.second,
                            table.count,
                            reinterpret_cast<Address>(places.data),
                            places.count,
                            plan_.index_entries - begin / index_rows,
                            places.width};
    if (step.op == Op::patch || step.op == Op::runs) {
      const std::int64_t entries = (end - begin) / index_rows + 1;
      plan_.index_entries += entries;
      indexing_[{}].add_job(IndexJob{0, 0, static_cast<unsigned>(job_.origin), step.op == Op::runs ? 1 : 0,
                                     begin / index_rows, entries, operands},
                            core::divide_up(std::max(entries, places.count), index_threads));
    }
    return operands;
  }

  Plan& plan_;
  Groups& indexing_;
  const Job& job_;
  Shape shape_;
  int tile_rows_;
  std::vector<Operands> operands_;
};

Groups group_jobs(Plan& plan, Groups& indexing, const std::vector<Job>& jobs) {
  Groups groups;
  for (const Job& job : jobs) {
    if (job.begin < job.end) Emitter(plan, indexing, job).add_to(groups);
  }
  return groups;
}

void add_launches(Plan& plan, const Groups& groups, std::vector<Launch>& launches) {
  for (const auto& [shape, group] : groups) {
    launches.push_back({shape, std::ssize(plan.records), std::ssize(group.records) / group.jobs,
                        static_cast<unsigned>(group.jobs), static_cast<unsigned>(group.blocks)});
    plan.records.insert(plan.records.end(), group.records.begin(), group.records.end());
  }
}

}  // namespace

/// Bytes need the longer tile to keep enough loads in flight. With it, ALP of f64 is a sixth slower on an H100.
int Shape::tile_rows() const { return width == 1 ? 1024 : 512; }

/// Deltas take more shared memory. With steps of every width, either size stays within a block's 48 KiB.
int Shape::threads() const {
  if (cascade.empty()) return index_threads;
  const int rows = cascade.find("Delta") == std::string::npos ? 2048 : 1024;
  return 32 * rows / tile_rows();
}

std::string Shape::source() const {
  const std::string shared = fmt::format("{}{}{}", text::lanes, text::operands, text::common);
  if (cascade.empty()) return shared + std::string(text::general);
  return fmt::format("{}using Out = {};\n{}using Cascade = {};\n{}", shared, name_of(unsigned_of(width)),
                     source_of_steps(fmt::format("per_thread = {}, vector = {}, decode_warps = {}, reads_ahead = false",
                                                 tile_rows() / 32, 16 / width, threads() / 32)),
                     cascade, text::decode);
}

std::string source_of_steps(std::string_view constants) {
  return fmt::format("constexpr int {};\n{}{}{}{}", constants, text::tile, text::steps, text::packing, text::places);
}

Sides::Sides(const Outputs& outputs) {
  for (const std::vector<Job>& jobs : outputs) {
    for (const Job& job : jobs) (void)visit(job.step, job.origin);
  }
  std::sort(memories_.begin(), memories_.end());
  memories_.erase(std::unique(memories_.begin(), memories_.end()), memories_.end());
}

/// Returns how many rounds must come before the step.
int Sides::visit(const Step& step, int origin) {
  int rounds = 0;
  for (Side* side : {step.table.get(), step.places.get()}) {
    if (side != nullptr && side->buffer.memory) memories_.push_back(side->buffer.memory);
    if (side == nullptr || side->jobs.empty()) continue;
    if (!rounds_.contains(side)) {
      int round = 0;
      for (const Job& job : side->jobs) round = std::max(round, visit(job.step, origin));
      rounds_[side] = round;
      pending_.push_back({side, round, origin, bytes_});
      bytes_ += core::round_up(side->buffer.bytes(), 32);
    }
    rounds = std::max(rounds, rounds_[side] + 1);
  }
  for (const Step& input : step.inputs) rounds = std::max(rounds, visit(input, origin));
  return rounds;
}

Outputs Sides::place(const Buffer& room) const {
  Outputs rounds;
  for (const auto& [side, round, origin, offset] : pending_) {
    side->buffer.data = room.data + offset;
    rounds.resize(std::max<std::size_t>(rounds.size(), round + 1));
    for (Job& job : side->jobs) {
      job.place += offset / side->buffer.width;
      job.origin = origin;
      rounds[round].push_back(std::move(job));
    }
    side->jobs.clear();
  }
  return rounds;
}

Plan make_plan(const Outputs& rounds, const Outputs& outputs) {
  Plan plan;
  for (const std::vector<Job>& jobs : rounds) {
    Groups indexing;
    const Groups groups = group_jobs(plan, indexing, jobs);
    add_launches(plan, indexing, plan.preparation);
    add_launches(plan, groups, plan.preparation);
  }
  Groups indexing;
  for (const std::vector<Job>& jobs : outputs)
    add_launches(plan, group_jobs(plan, indexing, jobs), plan.outputs.emplace_back());
  add_launches(plan, indexing, plan.preparation);
  return plan;
}

}  // namespace squall::vortex::gpu
