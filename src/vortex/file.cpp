#include "squall/vortex/file.hpp"

#include "runtime/profiling.hpp"
#include "vortex/read/scan.hpp"

namespace squall::vortex {

struct Batches::State {
  Scan scan;
  std::int64_t max_rows;
};

std::optional<Table> Batches::next() { return state_->scan.read_batch(state_->max_rows); }

const Type& File::schema() const { return FileAccess::contents(*this).schema; }
std::int64_t File::num_rows() const { return FileAccess::contents(*this).layout.rows; }

Table File::read(const std::vector<std::string>& columns, const ReadOptions& options) const {
  const runtime::gpu::NamedRange range("vortex read");
  return Scan(FileAccess::share(*this), columns, options).read_all();
}

Batches File::batches(std::int64_t max_rows, const std::vector<std::string>& columns,
                      const ReadOptions& options) const {
  if (max_rows < 1) throw ArgumentError(fmt::format("a batch must have at least 1 row, not {}", max_rows));
  Batches batches;
  batches.state_ =
      std::make_shared<Batches::State>(Batches::State{{FileAccess::share(*this), columns, options}, max_rows});
  return batches;
}

File open(const std::string& path, const Limits& limits) {
  return FileAccess::make(read_contents(Input::of_path(path), limits));
}

File open(std::span<const std::byte> bytes, const Limits& limits, std::shared_ptr<const void> owner) {
  return FileAccess::make(read_contents(Input::of_memory({bytes, std::move(owner)}), limits));
}

File open(Source source, const Limits& limits) {
  if (!source.read || source.size < 0) throw ArgumentError("a source needs a size of 0 or more, and a way to read");
  return FileAccess::make(read_contents({std::move(source)}, limits));
}

}  // namespace squall::vortex
