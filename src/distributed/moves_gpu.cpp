#include <map>

#include "core/fork.hpp"
#include "core/shape.hpp"
#include "distributed/kernels/text.hpp"
#include "distributed/moves.hpp"
#include "runtime/build.hpp"
#include "runtime/gpu.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::distributed {
namespace {

namespace gpu = runtime::gpu;
using core::ArrayAccess;

const gpu::Module& mover_on(Device device) {
  static constinit core::LongMutex mutex;
  auto& modules = core::made_once([] { return std::map<int, gpu::Module>(); });
  const std::lock_guard lock(mutex);
  if (const auto known = modules.find(device.index()); known != modules.end()) return known->second;
  const std::string binary = runtime::build_for_gpu(std::string(text::move).append(text::mover), device);
  return modules.try_emplace(device.index(), device, binary, std::vector<gpu::KernelName>{{"squall_move"}})
      .first->second;
}

template <class T>
Array bytes_on(Device device, const std::vector<T>& items) {
  const Range range = Dim("byte").range(0, std::ssize(std::as_bytes(std::span(items))));
  return asarray(reinterpret_cast<const std::uint8_t*>(items.data()), {range}).to(device);
}

}  // namespace

void Moves::upload() {
  std::vector<Move> moves = moves_;
  std::vector<Launch> launches;
  for (Move& move : moves) {
    if (launches.empty() || launches.back().bases.size() + 2 > MoveBases::capacity)
      launches.push_back({static_cast<std::size_t>(&move - moves.data())});
    Launch& launch = launches.back();
    for (int* base : {&move.from, &move.to}) {
      if (std::ranges::count(launch.bases, *base) == 0) launch.bases.push_back(*base);
      *base = static_cast<int>(std::ranges::find(launch.bases, *base) - launch.bases.begin());
    }
    move.first_block = launch.blocks;
    launch.blocks += core::divide_up(move.units, Move::threads * Move::units_per_thread);
    ++launch.count;
  }
  moves_on_gpu_ = bytes_on(device_, moves);
  list_on_gpu_ = bytes_on(device_, list_);
  launches_ = std::move(launches);
  list_ = {};
}

void Moves::run_on_gpu(std::span<const std::int64_t> bases) {
  if (launches_.empty()) upload();
  for (const Array* table : {&moves_on_gpu_, &list_on_gpu_}) ArrayAccess::memory(*table)->use_on_current_stream();
  for (Launch& launch : launches_) {
    std::byte* moves = ArrayAccess::data(moves_on_gpu_) + launch.first * sizeof(Move);
    std::byte* list = ArrayAccess::data(list_on_gpu_);
    MoveBases addresses{};
    std::ranges::transform(launch.bases, addresses.at, [&](int base) { return std::bit_cast<char*>(bases[base]); });
    std::array<void*, 4> parameters{&moves, &launch.count, &list, &addresses};
    mover_on(device_).launch(0, {launch.blocks, Move::threads}, parameters.data(), *gpu::current_queue(device_));
  }
}

}  // namespace squall::distributed
