// Blocks in a ring, each with a halo of 2 from both neighbours. The peer sends the same bytes from one run of memory,
// and so does no packing.
#include <fmt/format.h>

#include <algorithm>

#include "ranks/cases.hpp"
#include "runtime/staging.hpp"
#include "workload.hpp"

namespace squall::bench {
namespace {

namespace gpu = runtime::gpu;

constexpr std::int64_t halo = 2;

struct Shape {
  const char* name;
  Dim cut;
  std::int64_t side, levels;
  int fields;
};

/// Where MPI cannot read a GPU's memory, an application has to copy its messages to the host and back.
std::function<void()> plain_exchange(const Stopwatch& watch, std::int64_t bytes) {
  const Device device = watch.device;
  const bool is_staged = device.is_gpu() && !watch.world.is_gpu_aware();
  const auto on_host = [&] {
    const auto memory = std::make_shared<std::vector<std::byte>>(2 * bytes, std::byte{1});
    return std::shared_ptr<std::byte>(memory, memory->data());
  };
  const std::shared_ptr<std::byte> own = device.is_gpu() ? gpu::allocate_shareable(device, 2 * bytes) : on_host();
  const std::shared_ptr<std::byte> posted = is_staged ? gpu::allocate_mapped(device, 2 * bytes) : own;
  const int rank = watch.world.rank(), size = watch.world.size(), half = static_cast<int>(bytes / 2);
  return [=] {
    if (is_staged) gpu::copy_bytes(device, posted.get(), own.get(), bytes, true);
    for (const int side : {0, 1}) {
      const int step = side == 0 ? 1 : size - 1;
      MPI_Sendrecv(posted.get() + side * half, half, MPI_BYTE, (rank + step) % size, 0,
                   posted.get() + bytes + side * half, half, MPI_BYTE, (rank + size - step) % size, 0, MPI_COMM_WORLD,
                   MPI_STATUS_IGNORE);
    }
    if (is_staged) gpu::copy_bytes(device, own.get() + bytes, posted.get() + bytes, bytes, false);
  };
}

/// The exchange as MPI alone does it on the CPU, from the arrays' own memory.
std::function<void()> exchange_by_datatype(const Stopwatch& watch, const std::vector<Array>& fields, const Range& own) {
  const int rank = watch.world.rank(), size = watch.world.size();
  const auto stride = static_cast<int>(fields.front().stride(own.dim)),
             pitch = static_cast<int>(own.size() + 2 * halo) * stride;
  const std::shared_ptr<MPI_Datatype> slab(new MPI_Datatype,
                                           [](MPI_Datatype* type) { MPI_Type_free(type), delete type; });
  MPI_Type_vector(static_cast<int>(fields.front().size() / pitch), halo * stride, pitch, MPI_DOUBLE, slab.get());
  MPI_Type_commit(slab.get());
  return [=] {
    for (const Array& field : fields) {
      const auto pass = [&](std::int64_t from, std::int64_t to, int step) {
        MPI_Sendrecv(field.data<double>() + from * stride, 1, *slab, (rank + step) % size, 0,
                     field.data<double>() + to * stride, 1, *slab, (rank + size - step) % size, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
      };
      pass(own.size(), 0, 1), pass(halo, own.size() + halo, size - 1);
    }
  };
}

void time_exchange(const Stopwatch& watch, const Shape& shape, std::vector<Timed>& timed) {
  const std::int64_t side = shape.side, begin = watch.world.rank() * side, period = watch.world.size() * side;
  const Range own = shape.cut.range(begin, begin + side);
  std::vector<Range> ranges{K.range(0, shape.levels), J.range(0, side), I.range(0, side)};
  *std::ranges::find(ranges, shape.cut, &Range::dim) = shape.cut.range(own.begin - halo, own.end + halo);
  const auto formula = [&](const Field& number) {
    const auto along = [&](Dim dim) { return dim == shape.cut ? (index(dim) + period) % period : index(dim); };
    return cast<double>((along(K) * 1'000'000 + along(J)) * 1'000'000 + along(I)) + number / 8.0;
  };
  const auto set = jit(formula);
  const auto is_right = jit([&](Field u, Field number) { return all(u == formula(number)); });
  std::vector<Array> fields;
  for (int number = 0; number < shape.fields; ++number) {
    fill(fields.emplace_back(empty(DType::f64, ranges, watch.device)), -1);
    set.into(fields.back()[own], number);
  }
  distributed::Exchange exchange(watch.world, fields, {own}, {shape.cut.range(0, period)});
  const auto run = [&] { exchange.start(), exchange.wait(); };
  run();
  for (int number = 0; number < shape.fields; ++number) {
    if (!is_right(fields[number], number).item<bool>())
      throw Error(fmt::format("{} filled a halo wrongly", shape.name));
  }
  const auto [ms, peer_ms] = watch.time(run, plain_exchange(watch, exchange.bytes()));
  timed.push_back({shape.name, exchange.bytes(), ms, "MPI_Sendrecv", peer_ms});
  if (watch.device.is_gpu()) return;
  const auto [again_ms, typed_ms] = watch.time(run, exchange_by_datatype(watch, fields, own));
  timed.push_back({shape.name, exchange.bytes(), again_ms, "MPI_Sendrecv with a vector type", typed_ms});
}

}  // namespace

std::vector<Timed> time_exchanges(const Stopwatch& watch) {
  std::vector<Timed> all;
  if (watch.world.size() == 1) return all;
  for (const Shape& shape : {Shape{"exchange/rows/small", J, 32, 8, 1},
                             {"exchange/rows", J, 256, 80, 1},
                             {"exchange/rows/4-fields", J, 256, 80, 4},
                             {"exchange/columns", I, 256, 80, 1},
                             {"exchange/columns/4-fields", I, 256, 80, 4}}) {
    time_exchange(watch, shape, all);
  }
  return all;
}

}  // namespace squall::bench
