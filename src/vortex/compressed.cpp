#include <algorithm>

#include "core/overlap.hpp"
#include "core/shape.hpp"
#include "runtime/parallel.hpp"
#include "runtime/profiling.hpp"
#include "vortex/column.hpp"
#include "vortex/read/exact.hpp"
#include "vortex/read/leaves.hpp"
#include "vortex/read/scan.hpp"
#include "vortex/read/zones.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

enum Output : std::uint8_t { values_output, validity_output };

bool is_all_true(const Step& step) { return step.op == Op::sequence && step.first == 1 && step.second == 0; }

std::byte* checked_output(const Array& array, std::string_view name, DType dtype, std::int64_t rows, int words,
                          Device device) {
  const auto refuse = [&](const std::string& problem) {
    throw ArgumentError(fmt::format("decode_into: {} {}", name, problem));
  };
  if (!core::is_assigned(array)) refuse("was never assigned");
  if (array.dtype() != dtype) refuse(fmt::format("must hold {}, but holds {}", name_of(dtype), name_of(array.dtype())));
  if (array.device() != device)
    refuse(fmt::format("is on {}, but the column on {}", array.device().name(), device.name()));
  if (array.rank() != (words > 1 ? 2 : 1) || array.ranges()[0].size() != rows || array.size() != rows * words) {
    refuse(fmt::format("must have {} rows{}, but has {}", rows, words > 1 ? fmt::format(" of {} words", words) : "",
                       core::describe(array.ranges())));
  }
  if (array.is_read_only() || !core::is_dense(array)) refuse("must be dense and writable");
  core::ArrayAccess::memory(array)->use_on_current_stream();
  return core::ArrayAccess::data(array);
}

}  // namespace

struct Compressed::State final : core::Memory, core::Feed {
  State(std::string given_name, Type given_type, std::int64_t given_rows, Device given_device)
      : name(std::move(given_name)),
        type(std::make_shared<Type>(std::move(given_type))),
        rows(given_rows),
        device(given_device) {}

  std::string name;
  std::shared_ptr<const Type> type;
  std::int64_t rows;
  Device device;
  std::int64_t null_count = 0, held_bytes = 0;
  /// What the decoder's steps point into: bytes on the CPU, or the column that this one is made from.
  std::vector<std::vector<HeldBytes>> held;
  std::shared_ptr<const State> base;
  /// The decoder's, with their sides decoded. The validity has one job for each chunk.
  Outputs jobs = Outputs(2);
  std::unique_ptr<Decoder> decoder;
  Decoder::Opening opening{};
  std::int64_t opening_hash = 0;

  void use() const {
    if (base) base->use();
    decoder->use();
  }
  void run(Output output, std::byte* out) const {
    if (base) base->use();
    decoder->run(output, out);
  }

  void use_on_current_stream() override { use(); }
  const Feed* feed() const override { return this; }
  const core::FeedReader& reader() const override { return opening.reader; }
  std::int64_t reader_hash() const override { return opening_hash; }
  const void* handle() const override { return opening.handle; }
  std::int64_t bytes() const override { return held_bytes; }
  void write(std::byte* values) const override { run(values_output, values); }

  void finish() {
    if (null_count == 0 && words_of(*type) == 1) opening = decoder->open(values_output);
    const core::FeedReader& own = opening.reader;
    opening_hash = static_cast<std::int64_t>(std::hash<std::string>()(
        fmt::format("{} {} {} {}", own.type, own.variants, own.most_rows, own.most_block_rows)));
    held_bytes += decoder->bytes();
  }

  /// A column without nulls, whose jobs read what those of `from` do.
  static std::shared_ptr<State> derive(const std::shared_ptr<const State>& from, Type type, std::vector<Job> values) {
    type.is_nullable = false;
    auto state = std::make_shared<State>(from->name, std::move(type), from->rows, from->device);
    state->base = from;
    state->held_bytes = from->held_bytes;
    state->jobs = {std::move(values), {{steps::constant(1, 1, from->rows), 0, from->rows}}};
    from->use();
    state->decoder = Decoder::make(from->device, state->jobs);
    state->finish();
    return state;
  }

  void load(const Contents& contents, const Leaf& leaf) {
    Budget budget(contents.limits.max_decoded_bytes);
    // `decode` allocates this much, and checking the column takes as long.
    located([&] { return leaf.name; }, [&] { budget.spend(rows * words_of(*type), size_of(type->dtype)); });
    const std::vector<Data> dictionaries = read_leaves(contents, leaf.dictionaries, device, budget);
    for (const Data& entries : dictionaries) held_bytes += entries.values.bytes() + entries.valid.bytes();
    std::vector<Chunk> chunks;
    std::int64_t stored_bytes = 0;
    for (const Piece& piece : leaf.pieces) {
      chunks.push_back({&leaf, &piece, dictionaries.data()});
      stored_bytes += piece.layout->stored_bytes();
    }
    located([&] { return leaf.name; }, [&] { check_sum_of_segments(contents, stored_bytes); });
    held_bytes += stored_bytes;
    const std::vector<Fetch> fetches = group_by_layout(chunks);
    Buffer uploaded;
    if (device.is_gpu()) {
      uploaded = lower_on_gpu(contents, fetches, Stream(device), budget);
    } else {
      held.resize(fetches.size());
      runtime::in_parallel(std::ssize(fetches),
                           [&](std::int64_t n) { held[n] = lower_on_host(contents, fetches[n], budget).held; });
    }

    const bool has_validity =
        std::ranges::any_of(chunks, [](const Chunk& chunk) { return chunk.cascade.valid.has_value(); });
    for (int origin = 0; origin < std::ssize(chunks); ++origin) {
      add_value_jobs(jobs[values_output], chunks[origin], origin);
      add_validity_jobs(jobs[validity_output], chunks[origin], origin);
    }
    const Faults faults(device, [&](int origin) { return describe(leaf, leaf.pieces[origin]); });
    decoder = Decoder::make(device, jobs, &faults, uploaded);
    (void)decoder->count_zeros(values_output, &faults);  // for the faults
    if (has_validity) null_count = decoder->count_zeros(validity_output, &faults);
    faults.check();
    finish();
  }
};

Compressed File::load(const std::string& column, Device device, const std::optional<Rows>& rows) const {
  const Contents& contents = FileAccess::contents(*this);
  const std::size_t position = position_of(column, contents.schema.names, "column");
  const Type& type = contents.schema.children[position];
  if (!is_fixed(type)) {
    throw ArgumentError(
        fmt::format("column '{}' is {}, but only booleans, numbers, decimals and times can stay compressed", column,
                    type.describe()));
  }
  const Rows chosen = checked_rows(contents, rows);
  const auto state = std::make_shared<Compressed::State>(column, type, chosen.end - chosen.begin, device);
  located([&] { return contents.input.source.name; },
          [&] {
            if (contents.type.kind == Kind::structure && contents.type.is_nullable) {
              Budget budget(contents.limits.max_decoded_bytes);
              const Leaf root = plan_leaf(contents.layout, {}, "the validity of rows", {&chosen, 1});
              const Buffer valid = read_leaves(contents, {&root, 1}, {}, budget)[0].valid;
              expect(!valid || count_zeros(valid) == 0,
                     "whole rows of it are null, so its columns cannot stay compressed");
            }
            state->load(contents, plan_leaf(contents.layout, path_of_column(contents, position),
                                            fmt::format("column '{}'", column), {&chosen, 1}));
          });
  return Compressed(state);
}

Compressed::Compressed(std::shared_ptr<const State> state) : state_(std::move(state)) {
  constexpr std::int64_t stride = 1;
  const Range rows = rows_of(size());
  argument_ = core::ArrayAccess::make({std::const_pointer_cast<State>(state_)}, device(), type().dtype, true,
                                      {&rows, 1}, {&stride, 1});
}

const Array& Compressed::as_argument() const {
  if (words_of(type()) > 1) {
    throw ArgumentError(
        fmt::format("column '{}' is {}, which is wider than any number of a program", state_->name, type().describe()));
  }
  if (null_count() > 0) {
    throw ArgumentError(fmt::format(
        "column '{}' has {} nulls, which a field cannot hold. Say what they become with fill_null, and pass "
        "its `valid` too if the program must tell them apart.",
        state_->name, null_count()));
  }
  return argument_;
}

Compressed Compressed::fill_null(const Literal& filler) const {
  const Words words = value_of(filler, type());
  if (null_count() == 0) return *this;
  std::vector<Job> filled = state_->jobs[values_output];
  for (Job& job : filled) {
    const Step& valid = state_->jobs[validity_output][job.origin].step;
    if (is_all_true(valid)) continue;
    Step constant = steps::constant(words[job.place % job.stride], job.step.width, job.step.rows);
    job.step = steps::choose(valid, std::move(job.step), std::move(constant));
  }
  return Compressed(State::derive(state_, type(), std::move(filled)));
}

Compressed Compressed::valid() const {
  return Compressed(
      State::derive(state_, {.kind = Kind::boolean, .dtype = DType::boolean}, state_->jobs[validity_output]));
}

const Type& Compressed::type() const { return *state_->type; }
std::int64_t Compressed::size() const { return state_->rows; }
Device Compressed::device() const { return state_->device; }
std::int64_t Compressed::null_count() const { return state_->null_count; }
std::int64_t Compressed::bytes() const { return state_->held_bytes; }

Column Compressed::decode() const {
  Data data{size()};
  data.per_row = words_of(type());
  data.null_count = null_count();
  data.values = Buffer::allocate(size() * data.per_row, size_of(type().dtype), device());
  state_->run(values_output, data.values.data);
  if (null_count() > 0) {
    data.valid = Buffer::allocate(size(), 1, device());
    state_->run(validity_output, data.valid.data);
  }
  return ColumnAccess::make(state_->type, std::move(data), device());
}

void Compressed::decode_into(const Array& values, const std::optional<Array>& valid) const {
  const runtime::gpu::NamedRange range("vortex decode");
  if (null_count() > 0 && !valid)
    throw ArgumentError(fmt::format("decode_into: the column has {} nulls, so it needs `valid` too", null_count()));
  std::byte* values_out = checked_output(values, "values", type().dtype, size(), words_of(type()), device());
  std::byte* valid_out = valid ? checked_output(*valid, "valid", DType::boolean, size(), 1, device()) : nullptr;
  if (valid && core::overlap_of(values, *valid) != core::Overlap::none)
    throw ArgumentError("decode_into: values and valid overlap");
  state_->run(values_output, values_out);
  if (valid) state_->run(validity_output, valid_out);
}

}  // namespace squall::vortex
