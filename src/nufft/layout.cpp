#include "nufft/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <optional>

#include "core/shape.hpp"
#include "nufft/costs.hpp"
#include "nufft/hooks.hpp"
#include "nufft/kernels/arguments.hpp"
#include "nufft/lengths.hpp"
#include "runtime/cpu.hpp"
#include "runtime/gpu.hpp"

namespace squall::nufft {
namespace {

using Lengths = std::array<double, 3>;

/// As shares of the tolerance, the errors allowed for points at the worst place in their cells. Points at random have
/// about half of that. A coarser grid, which is only ever an option, must do a little better.
constexpr double allowed_error = 1.65, allowed_error_when_coarser = 1.45;
/// Three TF32 products where points are dense, and compact coordinates, each round to about 3e-6.
constexpr double least_loose_tolerance = 8e-6;
/// Grids up to this many cells take no time worth saving, so they are three times as fine as their few modes.
constexpr double tiny_cells = 1 << 12;
/// GPU grids up to this many cells all take the narrowest window, so that they share their kernels.
constexpr double small_cells = 1 << 22;
constexpr double max_length = 2e9;

struct Choice {
  int width = 0;
  double upsampling = 0;
  /// Of each length. A longer FFT with fewer odd factors can be the faster.
  std::int64_t max_odd_factor = std::numeric_limits<std::int64_t>::max();
};

/// One spreading or interpolation, and the error that it may have.
struct Accuracy {
  int dims;
  bool is_single;
  double tolerance;

  bool allows(Choice choice, double share, bool counts_rounding) const {
    const Window& window = window_for(choice.width, choice.upsampling);
    const double rounding = counts_rounding ? (is_single ? 3e-7 : 1e-15) * std::pow(window.noise_gain, dims) : 0;
    return std::hypot(std::sqrt(dims) * window.error, rounding) <= share * tolerance;
  }

  std::optional<int> narrowest(double upsampling, bool counts_rounding) const {
    const double decay = two_pi / 2 * std::sqrt(1 - 1 / upsampling);
    const int guess = static_cast<int>(std::clamp<double>(std::log(0.2 / tolerance) / decay, min_width, max_width));
    for (int width = guess; width <= max_width; ++width) {
      if (allows({width, upsampling}, allowed_error, counts_rounding)) return width;
    }
    return std::nullopt;
  }

  /// The least upsampling, in sixteenths, at which a width is enough.
  std::optional<double> coarsest(int width) const {
    int low = static_cast<int>(16 * min_upsampling), high = static_cast<int>(16 * max_upsampling);
    while (low < high) {
      const int middle = (low + high) / 2;
      allows({width, middle / 16.0}, allowed_error_when_coarser, true) ? high = middle : low = middle + 1;
    }
    return low < 16 * max_upsampling ? std::optional(low / 16.0) : std::nullopt;
  }
};

int width_for_explicit(const Request& request, Accuracy accuracy) {
  const bool counts_rounding = !request.spreads_only && request.upsampling < max_upsampling;
  if (const auto width = accuracy.narrowest(request.upsampling, counts_rounding)) return *width;
  if (!counts_rounding) return max_width;
  double factor = 1;
  for (const double wanted = accuracy.tolerance; !accuracy.narrowest(request.upsampling, true); factor *= 1.5)
    accuracy.tolerance = wanted * factor * 1.5;
  throw Refusal(
      Refusal::Cause::upsampling,
      fmt::format("upsampfac {} cannot meet eps {:g} in {}-D {} precision, but about {:.0e}. Raise either, or "
                  "let the plan choose.",
                  request.upsampling, request.tolerance, accuracy.dims, request.is_single ? "single" : "double",
                  2 * factor * request.tolerance));
}

/// The narrowest window comes first.
std::vector<Choice> choices_for(const Request& request, const Accuracy& accuracy, bool wants_only_narrowest) {
  if (request.upsampling != 0) return {{width_for_explicit(request, accuracy), request.upsampling}};
  std::vector<Choice> choices{{accuracy.narrowest(max_upsampling, false).value_or(max_width), max_upsampling}};
  for (int width = choices[0].width; !wants_only_narrowest && width <= std::min(choices[0].width + 5, max_width);
       ++width) {
    const std::optional<double> upsampling = accuracy.coarsest(width);
    if (upsampling && *upsampling < choices.back().upsampling) choices.push_back({width, *upsampling});
  }
  for (std::size_t number = 1, count = choices.size(); number < count; ++number) {
    for (const int factor : {1, 9, 27}) choices.push_back({choices[number].width, choices[number].upsampling, factor});
  }
  return choices;
}

enum class Use : std::uint8_t { fft, dense };

/// Nothing if no kernel could index it.
std::optional<Layout> make_layout(const Request& request, const Machine& machine, Choice choice, const Lengths& least,
                                  Use use) {
  Layout layout;
  layout.dims = request.dims;
  layout.is_single = request.is_single;
  layout.window = &window_for(choice.width, choice.upsampling);
  double cells = 1;
  for (int axis = 0; axis < request.dims; ++axis) {
    if (!(least[axis] <= max_length) || (cells *= least[axis]) > 1e15) return std::nullopt;
    const bool has_patches = machine.is_gpu && (axis + 1 < request.dims || axis == 0);
    const std::int64_t step = has_patches ? gpu::Bins::patch_side(request.dims) : 2;
    const auto length =
        std::max<std::int64_t>({static_cast<std::int64_t>(std::ceil(least[axis])), 2 * choice.width, 2 * step, 16});
    layout.grid.size[axis] =
        use == Use::fft ? smooth_length(length, step, choice.max_odd_factor) : core::round_up(length, step);
    if (static_cast<double>(layout.grid.size[axis]) > max_length) return std::nullopt;
  }
  if (machine.is_gpu && request.dims > 1) {
    const bool is_loose = request.is_single && request.tolerance >= least_loose_tolerance;
    const bool has_f64 = !request.is_single && machine.has_f64_products;
    layout.is_compact = request.dims == 3 && is_loose;
    layout.spreads_by_products = has_f64 || (is_loose && machine.has_tf32_products);
    layout.interpolates_by_products = request.dims == 3 && has_f64 && choice.width >= 8 && choice.width <= 13;
  }
  // Rows that lie a power of two apart would share cache sets or banks.
  const bool pads = use == Use::fft && request.dims > 1 &&
                    (machine.is_gpu ? layout.interpolates_by_products && has_pruned_fft(machine, layout)
                                    : layout.grid.size[0] % 32 == 0);
  layout.grid.pitch = layout.grid.size[0] + (pads ? 64 / layout.cell_bytes() : 0);
  return layout;
}

double product_of(const Lengths& lengths) { return lengths[0] * lengths[1] * lengths[2]; }

Lengths scaled(const Sizes& sizes, int dims, double factor) {
  Lengths lengths{1, 1, 1};
  for (int axis = 0; axis < dims; ++axis) lengths[axis] = factor * static_cast<double>(sizes[axis]);
  return lengths;
}

std::optional<Layout> layout_for_modes(const Request& request, const Machine& machine, const Sizes& modes,
                                       Choice choice) {
  if (request.upsampling == 0 && product_of(scaled(modes, request.dims, 1)) <= tiny_cells) choice.upsampling = 3;
  std::optional<Layout> layout =
      make_layout(request, machine, choice, scaled(modes, request.dims, choice.upsampling), Use::fft);
  if (!layout) return layout;
  // Rounding up the sizes has bought accuracy.
  double upsampling = std::numeric_limits<double>::infinity();
  for (int axis = 0; axis < request.dims; ++axis)
    upsampling = std::min(upsampling, static_cast<double>(layout->grid.size[axis]) / static_cast<double>(modes[axis]));
  layout->window = &window_for(choice.width, upsampling);
  return layout;
}

bool is_small(const Request& request, const Machine& machine, const Lengths& modes) {
  return product_of(modes) <= tiny_cells ||
         (machine.is_gpu && product_of(modes) * std::pow(2, request.dims) <= small_cells);
}

bool fits(const Machine& machine, const Layout& layout, std::int64_t other_bytes = 0) {
  // A GPU's bins have 32-bit keys, and its offsets within a layer 31 bits.
  constexpr std::int64_t max_gpu_cells = std::int64_t{1} << 34, max_gpu_layer = std::int64_t{1} << 31;
  if (machine.is_gpu && (layout.grid.cells() > max_gpu_cells ||
                         (layout.dims == 3 && layout.grid.pitch * layout.grid.size[1] >= max_gpu_layer)))
    return false;
  return layout.grid_bytes() + other_bytes <= machine.memory_bytes;
}

[[noreturn]] void refuse_grid(const Request& request, const Machine& machine, const Lengths& lengths,
                              std::string_view advice = "") {
  std::string sizes;
  for (int axis = request.dims - 1; axis >= 0; --axis)
    sizes += fmt::format("{:.4g}{}", std::ceil(lengths[axis]), axis > 0 ? " × " : "");
  throw TooLarge(
      fmt::format("the transform needs a grid of {} cells, or {:.3g} GiB, but the {} has {}, and an axis can "
                  "have at most 2e9 cells{}",
                  sizes, product_of(lengths) * size_of(request.complex()) / (1 << 30), machine.is_gpu ? "GPU" : "CPU",
                  core::describe_bytes(machine.memory_bytes), advice));
}

/// The two errors of type 3 add up, and undoing the outer window magnifies the inner one's.
Accuracy outer_accuracy(const Request& request) { return {request.dims, request.is_single, request.tolerance / 2}; }
Accuracy inner_accuracy(const Request& request, const Window& outer) {
  return {request.dims, request.is_single,
          request.tolerance / 2 / std::pow(std::max(outer.noise_gain, 1.0), request.dims)};
}

}  // namespace

Machine machine_of(Device device) {
  if (!device.is_gpu()) return {.memory_bytes = runtime::cpu::memory_bytes()};
  const runtime::gpu::Properties& gpu = runtime::gpu::properties(device);
  if (hooks().is_plain_gpu) {
    constexpr std::int64_t least_shared_bytes = 64 << 10, least_l2_bytes = 2 << 20;
    return {true, false, false, gpu.multiprocessors, least_shared_bytes, least_l2_bytes, gpu.memory_bytes};
  }
  // On other GPUs, three TF32 products or one in FP64 are no faster than plain multiply-adds.
  return {.is_gpu = true,
          .has_tf32_products = gpu.architecture == 80 || gpu.architecture == 90 || gpu.architecture == 100,
          .has_f64_products = gpu.architecture == 90,
          .multiprocessors = gpu.multiprocessors,
          .shared_bytes = gpu.shared_bytes_per_block,
          .l2_bytes = gpu.l2_bytes,
          .memory_bytes = gpu.memory_bytes};
}

void check_upsampling(const Request& request) {
  if (request.upsampling != 0 && request.type != 3)
    width_for_explicit(request, {request.dims, request.is_single, request.tolerance});
}

Layout choose_layout(const Request& request, const Machine& machine, std::int64_t points) {
  const Lengths modes = scaled(request.modes, request.dims, 1);
  const std::vector<Choice> choices = choices_for(request, {request.dims, request.is_single, request.tolerance},
                                                  request.spreads_only || is_small(request, machine, modes));
  if (request.spreads_only) {
    Lengths longer = modes;
    for (int axis = 0; axis < request.dims; ++axis) longer[axis] += choices[0].width - 1;
    const std::optional<Layout> layout = make_layout(request, machine, choices[0], longer, Use::dense);
    if (!layout || !fits(machine, *layout)) refuse_grid(request, machine, longer);
    return *layout;
  }
  std::optional<Layout> best;
  double best_cost = 0;
  for (const Choice choice : choices) {
    const std::optional<Layout> layout = layout_for_modes(request, machine, request.modes, choice);
    if (!layout || !fits(machine, *layout)) continue;
    const double cost =
        exchange_cost(machine, *layout, points, request.type == 1) + fft_cost(machine, *layout, request.modes);
    if (!best || cost < best_cost) best = layout, best_cost = cost;
  }
  if (!best) refuse_grid(request, machine, scaled(request.modes, request.dims, choices.back().upsampling));
  return *best;
}

NestedLayouts choose_nested_layouts(const Request& request, const Machine& machine,
                                    const std::array<double, 3>& products, std::int64_t sources,
                                    std::int64_t frequencies) {
  const auto outer_lengths = [&](Choice choice) {
    Lengths lengths{1, 1, 1};
    for (int axis = 0; axis < request.dims; ++axis)
      lengths[axis] =
          4 * window_for(choice.width, choice.upsampling).upsampling * products[axis] / two_pi + choice.width + 2;
    return lengths;
  };
  const Lengths usual = outer_lengths({min_width, max_upsampling});
  const bool wants_only_narrowest = is_small(request, machine, usual);
  std::optional<NestedLayouts> best;
  double best_cost = 0;
  // An explicit upsampling is the inner grid's, since a coarse outer one magnifies every error.
  Request outer_request = request;
  outer_request.upsampling = 0;
  for (const Choice outer_choice :
       choices_for(outer_request, outer_accuracy(request), wants_only_narrowest || request.upsampling != 0)) {
    if (outer_choice.max_odd_factor != Choice().max_odd_factor) continue;  // that grid has no FFT
    const std::optional<Layout> outer =
        make_layout(request, machine, outer_choice, outer_lengths(outer_choice), Use::dense);
    if (!outer) continue;
    const Accuracy accuracy = inner_accuracy(request, *outer->window);
    const Sizes modes{outer->grid.size[0], outer->grid.size[1], outer->grid.size[2]};
    for (const Choice choice : choices_for(request, accuracy, wants_only_narrowest)) {
      if (outer_choice.upsampling < max_upsampling && !accuracy.allows(choice, allowed_error, true)) continue;
      const std::optional<Layout> inner = layout_for_modes(request, machine, modes, choice);
      if (!inner || !fits(machine, *inner, outer->grid_bytes())) continue;
      const double cost = exchange_cost(machine, *outer, sources, true) + fft_cost(machine, *inner, modes) +
                          exchange_cost(machine, *inner, frequencies, false);
      if (!best || cost < best_cost) best = {*outer, *inner}, best_cost = cost;
    }
  }
  if (best) return *best;
  Lengths inner = usual;
  for (int axis = 0; axis < request.dims; ++axis) inner[axis] *= max_upsampling;
  refuse_grid(request, machine, inner,
              ". In type 3 its size is the points' range times the frequencies'; split or narrow them.");
}

Layout layout_for_fft(const Request& request, const Machine& machine, const Sizes& least) {
  const Lengths lengths = scaled(least, request.dims, 1);
  const std::optional<Layout> layout = make_layout(request, machine, {min_width, max_upsampling}, lengths, Use::fft);
  if (!layout || !fits(machine, *layout)) refuse_grid(request, machine, lengths);
  return *layout;
}

bool has_pruned_fft(const Machine& machine, const Layout& layout) {
  // A block needs rows of 32 bytes, with a cell of padding.
  return (std::ranges::max(layout.grid.size) + 9) * (32 + layout.cell_bytes()) + 1024 <= machine.shared_bytes;
}

int vectors_in_flight(const Request& request, const Machine& machine, std::int64_t grid_bytes) {
  // More than a few gain only by filling the device, which small grids need.
  constexpr std::int64_t few = 4, small_bytes = 32 << 20;
  const std::int64_t most =
      std::clamp<std::int64_t>(machine.memory_bytes / 16 / grid_bytes, 1,
                               std::max(few, machine.is_gpu ? small_bytes / grid_bytes / few * few : 0));
  return static_cast<int>(std::min<std::int64_t>(request.vectors, most));
}

}  // namespace squall::nufft
