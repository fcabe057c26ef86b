#include "program/call.hpp"

#include "core/memory.hpp"
#include "graph/neighbours.hpp"
#include "graph/problem.hpp"
#include "program/distribution.hpp"
#include "squall/core/error.hpp"

namespace squall::program {
namespace {

using core::ArrayAccess;
using detail::Argument;

/// A traced function may call other programs, so a thread may need several.
struct IdleMemory {
  std::vector<std::unique_ptr<Call::Memory>> list;
  ~IdleMemory() { is_gone = true; }
  /// Destructors of globals may call programs after those of the thread's variables have run.
  static thread_local bool is_gone;
};
thread_local bool IdleMemory::is_gone = false;
thread_local IdleMemory idle;

}  // namespace

int misalignment_of(const Array& array) {
  if (ArrayAccess::spread(array) != nullptr || ArrayAccess::feed(array) != nullptr) return 0;
  const auto address = reinterpret_cast<std::uintptr_t>(ArrayAccess::data(array));
  return array.device().is_gpu() ? static_cast<int>(address % graph::Layout::widest_access) : 0;
}

const core::Feed& Call::Memory::feed(int argument) const {
  return *std::ranges::find(feeds, argument, [](const auto& entry) { return entry.first; })->second;
}

Call::Call(const detail::Request& request, bool with_names) : request_(request) {
  if (IdleMemory::is_gone || idle.list.empty()) {
    memory = std::make_unique<Memory>();
  } else {
    memory = std::move(idle.list.back());
    idle.list.pop_back();
  }
  memory->arguments.reset(with_names);
  memory->outputs.reset(with_names);
  memory->values.clear();
  memory->feeds.clear();
  memory->table_hashes.clear();
  request.list(request.arguments, memory->arguments);
  if (has_outputs()) request.outputs->list(memory->outputs);
  for (const Argument& argument : arguments()) add_values(argument);
  if (!memory->outputs.tables.empty()) throw ArgumentError("an output must be an Array, but one is a Connectivity");
  for (const Argument& output : outputs()) {
    if (output.array == nullptr) throw ArgumentError("an output must be an Array, but one is a number");
    if (ArrayAccess::feed(*output.array) != nullptr)
      throw ArgumentError("an output must be an Array, but one is a compressed column");
    add_values(output);
  }
  if (distribution_ != nullptr && !memory->feeds.empty())
    throw ArgumentError("a call on distributed arrays cannot have a compressed column. Decode it first.");
}

Call::~Call() {
  if (!IdleMemory::is_gone) idle.list.push_back(std::move(memory));
}

void Call::add_values(const Argument& leaf) {
  const DType dtype = leaf.array != nullptr ? leaf.array->dtype() : leaf.number.dtype;
  if (const core::Spread* spread = leaf.array != nullptr ? ArrayAccess::spread(*leaf.array) : nullptr) {
    if (distribution_ == nullptr) distribution_ = static_cast<const Distribution*>(spread);
    memory->values.resize(memory->values.size() + (graph::is_complex(dtype) ? 2 : 1));
    return;
  }
  if (const core::Feed* feed = leaf.array != nullptr ? ArrayAccess::feed(*leaf.array) : nullptr) {
    memory->feeds.emplace_back(static_cast<int>(memory->values.size()), feed);
    memory->values.push_back(std::bit_cast<graph::Value>(feed->handle()));
    return;
  }
  const graph::Value first =
      leaf.array != nullptr ? std::bit_cast<graph::Value>(ArrayAccess::data(*leaf.array)) : leaf.number.bits;
  memory->values.push_back(first);
  if (graph::is_complex(dtype))
    memory->values.push_back(leaf.array != nullptr ? first + size_of(dtype) / 2 : leaf.number.imaginary_bits);
}

void Call::add_results(const std::vector<Array>& results) {
  for (const Array& result : results) add_values(memory->outputs.leaves.emplace_back(Argument{&result}));
}

bool Call::is_table(std::size_t position) const {
  return std::ranges::binary_search(memory->arguments.tables, position, {},
                                    [](const auto& table) { return table.first; });
}

const std::shared_ptr<const graph::Neighbours>& Call::table(std::size_t number) const {
  return graph::ConnectivityAccess::neighbours(*memory->arguments.tables[number].second);
}

void Call::place_tables(std::span<const TableUse> used) {
  if (used.empty()) return;
  Device device = outputs().empty() ? Device::cpu() : outputs().front().array->device();
  for (std::size_t n = arguments().size(); n-- > 0;) {
    if (arguments()[n].array != nullptr && !is_table(n)) device = arguments()[n].array->device();
  }
  memory->table_hashes.clear();
  for (const auto& [number, argument] : used) {
    const Array& placed = table(number)->on(distribution_ != nullptr ? Device::cpu() : device);
    memory->arguments.leaves[memory->arguments.tables[number].first].array = &placed;
    memory->values[argument] = std::bit_cast<graph::Value>(ArrayAccess::data(placed));
    memory->table_hashes.push_back(static_cast<std::int64_t>(table(number)->hash()));
  }
}

const Key& Call::trace_key() {
  Key& key = memory->key;
  key.assign({std::bit_cast<std::int64_t>(request_.signature), has_outputs() ? 1 : 0});
  for (const detail::Listing* listing : {&memory->arguments, &memory->outputs}) {
    key.push_back(std::ssize(listing->words));
    key.insert(key.end(), listing->words.begin(), listing->words.end());
    key.push_back(std::ssize(listing->leaves));
    for (const auto& [array, number] : listing->leaves) {
      if (array == nullptr || !core::is_assigned(*array)) {
        key.push_back(array == nullptr ? -2 - static_cast<int>(number.dtype) : -1);
        continue;
      }
      key.push_back(static_cast<int>(array->dtype()) * (max_rank + 1) + array->rank());
      for (const Range& range : array->ranges()) key.push_back(std::bit_cast<std::int64_t>(range.dim));
    }
  }
  return key;
}

const Key& Call::shape_key(const std::vector<int>& range_numbers) {
  Key& key = memory->key;
  key = memory->table_hashes;
  key.push_back(std::ssize(memory->feeds));
  for (const auto& [argument, feed] : memory->feeds) key.insert(key.end(), {argument, feed->reader_hash()});
  for (const int argument : range_numbers) key.push_back(memory->values[argument]);
  for (const detail::Listing* listing : {&memory->arguments, &memory->outputs}) {
    for (const auto& [array, number] : listing->leaves) {
      if (array == nullptr) continue;
      key.push_back((array->device().index() * graph::Layout::widest_access + misalignment_of(*array)) * 2 +
                    (array->is_read_only() ? 1 : 0));
      for (std::size_t axis = 0; axis < array->ranges().size(); ++axis) {
        key.insert(key.end(), {array->ranges()[axis].begin, array->ranges()[axis].end, array->strides()[axis]});
      }
    }
  }
  if (has_outputs()) add_overlaps();
  return key;
}

void Call::add_overlaps() {
  const auto leaf = [&](std::size_t n) {
    return (n < arguments().size() ? arguments()[n] : outputs()[n - arguments().size()]).array;
  };
  std::vector<core::Bytes>& extents = memory->extents;
  extents.clear();
  for (std::size_t n = 0; n < arguments().size() + outputs().size(); ++n) {
    const core::Bytes bytes = extents.emplace_back(leaf(n) != nullptr ? core::bytes_of(*leaf(n)) : core::Bytes{0, -1});
    for (std::size_t earlier = 0; n >= arguments().size() && earlier < n; ++earlier) {
      if (extents[earlier].highest < bytes.lowest || bytes.highest < extents[earlier].lowest ||
          leaf(earlier) == nullptr)
        continue;
      const core::Overlap overlap = core::overlap_of(*leaf(n), *leaf(earlier));
      if (overlap == core::Overlap::none) continue;
      memory->key.insert(memory->key.end(), {static_cast<std::int64_t>(n << 32 | earlier), static_cast<int>(overlap)});
    }
  }
}

}  // namespace squall::program
