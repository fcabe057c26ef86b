#include "nufft/gpu/code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "core/fork.hpp"
#include "core/shape.hpp"
#include "nufft/hooks.hpp"
#include "nufft/kernels/arguments.hpp"
#include "nufft/kernels/text.hpp"
#include "runtime/build.hpp"

namespace squall::nufft::gpu {
namespace {

using enum Kind::Job;

std::int64_t real_bytes(const Kind& kind) { return kind.is_single ? 4 : 8; }

std::vector<runtime::gpu::KernelName> names_of(const Kind& kind) {
  if (kind.job == spread) return {{"spread", true, -1}, {"add_carries"}, {"add_crowded_carries"}};
  if (kind.job == interpolate) return {{"interpolate", true, -1}};
  std::vector<runtime::gpu::KernelName> names;
  if (kind.job == fft) {
    for (const char* name : {"columns_to_modes", "columns_to_cells", "rows_to_modes", "rows_to_cells"})
      names.push_back({name, true, -1});
    return names;
  }
  for (const char* name :
       {"make_keys",      "count_digits",  "move_by_digit", "index_keys",       "pair_words",   "pack_points",
        "open_stretches", "choose_places", "send_home",     "restore_order",    "count_tasks",  "list_tasks",
        "crop",           "pad",           "find_extent",   "fill_corrections", "fill_factors", "repack",
        "fold",           "unfold",        "filter",        "keep_real_parts"}) {
    names.push_back({name});
  }
  return names;
}

}  // namespace

Kind spreading_kind(const Layout& layout, int vectors) {
  // A lane has four sums for each layer of the window and each vector.
  constexpr int registers_for_sums = 96;
  const int registers = 4 * (layout.dims == 1 ? 2 : layout.window->width) * (layout.is_single ? 1 : 2);
  const int sharing = vectors == 1                          ? 1
                      : 4 * registers <= registers_for_sums ? 4
                      : 2 * registers <= registers_for_sums ? 2
                                                            : 1;
  return {spread,  layout.is_single,           layout.dims, layout.window->width,
          sharing, layout.spreads_by_products, false,       layout.is_compact};
}

Kind interpolation_kind(const Layout& layout, const Machine& machine, int vectors) {
  Kind kind{interpolate, layout.is_single, layout.dims, layout.window->width, 1, layout.interpolates_by_products,
            false,       layout.is_compact};
  if (kind.uses_tensor_cores) return kind;
  constexpr int fewest_layers = 4, usual_layers = 16, blocks_per_multiprocessor = 3;
  kind.uses_shared_tile = tile_bytes(kind, fewest_layers) + tile_list_bytes <= machine.shared_bytes;
  const std::int64_t room = machine.shared_bytes / blocks_per_multiprocessor - tile_list_bytes;
  for (const int sharing : {4, 2}) {
    if (vectors > 1 && kind.vectors == 1 && sharing * tile_bytes(kind, usual_layers) <= room) kind.vectors = sharing;
  }
  return kind;
}

std::int64_t shared_bytes_of(const Kind& kind) {
  const auto staged_bytes = [&](std::int64_t reals) {
    return 32 * 16 * (core::divide_up(reals * real_bytes(kind), 16) | 1);
  };
  if (kind.job == interpolate) return kind.uses_tensor_cores ? 4 * (staged_bytes(32 + kind.width) + 64 * 4) : 0;
  if (kind.job != spread) return 0;
  const int reach = Bins::reach(kind.dims, kind.width), neighbours = kind.dims == 3 ? reach * reach : reach;
  return spread_warps *
         (staged_bytes(16 + staged_layers(kind.dims, kind.width, kind.uses_tensor_cores) + 2 * kind.vectors) +
          neighbours * 256);
}

std::int64_t tile_bytes(const Kind& kind, int layers) {
  const std::int64_t side = Bins::patch_side(kind.dims) + (kind.dims == 1 ? 0 : kind.width - 1);
  return side * (kind.dims == 3 ? side : 1) * (layers + (kind.dims == 1 ? 1 : kind.width - 1)) * kind.vectors * 2 *
         real_bytes(kind);
}

std::string source_of(const Kind& kind) {
  std::string source = fmt::format("using Real = {};\n{}{}{}", kind.is_single ? "float" : "double", text::shared,
                                   text::arguments, text::common);
  if (kind.job == general)
    return source.append(text::elements).append(text::sort).append(text::detour).append(text::tasks);
  if (kind.job == fft) return source.append(text::fft);
  source += fmt::format(
      "constexpr int dims = {}, width = {}, terms = {}, vectors = {}, shared_bytes = {};\n"
      "constexpr bool uses_tensor_cores = {}, uses_shared_tile = {}, is_compact = {};\n",
      kind.dims, kind.width, terms_for(kind.width), kind.vectors, shared_bytes_of(kind), kind.uses_tensor_cores,
      kind.uses_shared_tile, kind.is_compact);
  source.append(text::window);
  if (kind.job == interpolate)
    return source.append(kind.uses_tensor_cores ? text::interpolate_tensor : text::interpolate);
  const bool has_strips = kind.dims == 2 && kind.uses_tensor_cores;
  return source.append(text::staging).append(has_strips ? text::strip_sums : text::sums).append(text::spread);
}

const Kernels& Kernels::of(Device device, const Kind& kind) {
  static constinit core::Mutex mutex;
  auto& loaded = core::made_once([] { return std::map<std::pair<int, Kind>, Kernels>(); });
  const std::pair key{device.index(), kind};
  {
    const std::lock_guard lock(mutex);
    if (const auto known = loaded.find(key); known != loaded.end()) return known->second;
  }
  Kernels kernels(device, kind);
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = loaded.try_emplace(key, std::move(kernels));
  modules_loaded += is_new ? 1 : 0;
  return entry->second;
}

Kernels::Kernels(Device device, const Kind& kind)
    : device_(device),
      names_(names_of(kind)),
      module_(device, runtime::build_for_gpu(source_of(kind), device, true), names_) {}

void Kernels::launch_with(std::string_view name, const runtime::gpu::Launch& shape, const void** parameters) const {
  if (shape.blocks == 0) return;
  runtime::gpu::check_blocks(shape.blocks);
  const std::size_t number = std::ranges::find(names_, name, &runtime::gpu::KernelName::name) - names_.begin();
  module_.launch(number, shape, const_cast<void**>(parameters), *runtime::gpu::current_queue(device_));
}

runtime::gpu::Launch for_elements(std::int64_t count) {
  return {core::divide_up(count, element_threads), element_threads};
}

}  // namespace squall::nufft::gpu
