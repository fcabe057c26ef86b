// What squall.distributed needs of the library. Its messages go through mpi4py, so the module links no MPI.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include "mesh.hpp"
#include "squall/distributed/arrays.hpp"
#include "squall/distributed/exchange.hpp"
#include "squall/distributed/partition.hpp"
#include "streams.hpp"
#include "values.hpp"

namespace squall::python {
namespace {

using distributed::Communicator;
using distributed::Decomposition;
using distributed::Exchange;

nb::handle object_of(const std::shared_ptr<void>& held) { return static_cast<PyObject*>(held.get()); }

/// Calls a `_Post` of _mpi.py.
class PythonTransport final : public detail::Transport {
 public:
  explicit PythonTransport(nb::handle post) : post_(hold(post)) {
    std::tie(rank, size, rank_on_node, ranks_on_node) = nb::cast<std::tuple<int, int, int, int>>(post.attr("place"));
    reaches_gpus = detail::mpi_reaches_gpus(nb::bytes(post.attr("library")).c_str());
  }

  std::unique_ptr<Flight> post(std::span<const Message> receives, std::span<const Message> sends) override {
    const WithGil gil;
    return std::make_unique<Requests>(call(object_of(post_).attr("post"), listed(receives), listed(sends)));
  }

  std::vector<std::int64_t> all_to_all(std::span<const std::int64_t> numbers) override {
    const WithGil gil;
    return nb::cast<std::vector<std::int64_t>>(
        call(object_of(post_).attr("all_to_all"), std::vector(numbers.begin(), numbers.end())));
  }

  void progress() override {
    const WithGil gil;
    call(object_of(post_).attr("progress"));
  }

  void abort() override {
    const WithGil gil;
    call(object_of(post_).attr("abort"));
  }

 private:
  struct Requests final : Flight {
    explicit Requests(nb::handle waiter) : wait_for_all(hold(waiter)) {}
    void wait() override {
      const WithGil gil;
      call(object_of(wait_for_all));
    }
    std::shared_ptr<void> wait_for_all;
  };

  static nb::list listed(std::span<const Message> messages) {
    nb::list all;
    for (const auto& [other, data, bytes] : messages)
      all.append(nb::make_tuple(other, std::bit_cast<std::uintptr_t>(data), bytes));
    return all;
  }

  std::shared_ptr<void> post_;
};

using Handles = std::vector<const Handle*>;

/// Calls `work` with the arrays, on their streams.
auto with_arrays(const Handles& handles, const auto& work) {
  Placement placement;
  std::vector<Array> arrays;
  for (const Handle* handle : handles) placement.add(*handle), arrays.push_back(handle->array);
  return placement.run([&] { return work(arrays); });
}

void bind_ranks(nb::module_& module) {
  nb::class_<Communicator>(module, "Ranks")
      .def("__init__", [](Communicator* self,
                          nb::handle post) { new (self) Communicator(std::make_shared<PythonTransport>(post)); })
      .def_prop_ro("rank", &Communicator::rank)
      .def_prop_ro("size", &Communicator::size)
      .def_prop_ro("is_gpu_aware", &Communicator::is_gpu_aware)
      .def(
          "device", [](const Communicator& self) { return self.device().name(); }, nb::call_guard<WithoutGil>())
      .def("abort", &Communicator::abort);
  nb::class_<Decomposition>(module, "Split")
      .def_static(
          "of_blocks",
          [](const Communicator& ranks, const std::vector<Range>& ranges, const std::vector<int>& parts) {
            return Decomposition(ranks, ranges, parts);
          },
          nb::call_guard<WithoutGil>())
      .def_static(
          "from_cuts",
          [](const Communicator& ranks, const std::vector<std::pair<DimLike, std::vector<std::int64_t>>>& given) {
            std::vector<distributed::Cuts> cuts;
            cuts.reserve(given.size());
            for (const auto& [dim, bounds] : given) cuts.push_back({dim, bounds});
            const WithoutGil released;
            return Decomposition::from_cuts(ranks, cuts);
          })
      .def_static("from_owners",
                  [](const Communicator& ranks, const Handles& owners) {
                    return with_arrays(owners, [&](const std::vector<Array>& arrays) {
                      return Decomposition::from_owners(ranks, arrays);
                    });
                  })
      .def("dims", &Decomposition::dims)
      .def("parts", [](const Decomposition& self, const DimLike& dim) { return self.parts(dim); })
      .def("own_indices", [](const Decomposition& self, const DimLike& dim) { return wrap({self.own_indices(dim)}); });
  module.def("partition", [](const Communicator& ranks, nb::handle given) {
    const mesh::Mesh mesh = mesh_of(given);
    Placement placement;
    placement.add(mesh.cell_area.device());
    distributed::Partition parts = placement.run([&] { return distributed::partition(ranks, mesh); });
    return std::pair(std::move(parts.decomposition), wrap_mesh(parts.mesh));
  });
}

void bind_spread_arrays(nb::module_& module) {
  module.def("spread_empty", [](const DTypeLike& dtype, const std::vector<Range>& ranges, const Decomposition& split,
                                const DeviceLike& given) {
    const Device device = given;
    Placement placement;
    placement.add(device);
    return wrap({placement.run([&, type = DType(dtype)] { return distributed::empty(type, ranges, split, device); })});
  });
  module.def("distribute", [](const Handle& whole, const Decomposition& split) {
    return wrap({with_arrays({&whole}, [&](const auto&) { return distributed::distribute(whole.array, split); }),
                 whole.labels});
  });
  module.def("scatter", [](const Handles& whole, const Decomposition& split, int root) {
    return wrap({with_arrays(whole, [&](const std::vector<Array>& arrays) {
      return distributed::scatter(arrays.empty() ? Array() : arrays.front(), split, root);
    })});
  });
  module.def("gather", [](const Handle& array, int root) {
    const Array whole = with_arrays({&array}, [&](const auto&) { return distributed::gather(array.array, root); });
    return whole.rank() == array.array.rank() ? wrap({whole, array.labels}) : nb::none();
  });
  module.def("local", [](const Handle& array) { return wrap({distributed::local(array.array), {}, array.library}); });
  module.def("from_local", [](const Handle& part, const std::vector<Range>& ranges, const Decomposition& split) {
    return wrap({distributed::from_local(part.array, ranges, split), {}, part.library});
  });
  module.def("is_distributed", [](const Handle& array) { return distributed::is_distributed(array.array); });
}

void bind_exchange(nb::module_& module) {
  nb::class_<Exchange>(module, "Halos")
      .def_static("of_blocks",
                  [](const Communicator& ranks, const Handles& handles, const std::vector<Range>& own,
                     const std::vector<Range>& periodic) {
                    return with_arrays(handles, [&](const std::vector<Array>& arrays) {
                      return Exchange(ranks, arrays, own, periodic);
                    });
                  })
      .def_static("of_elements",
                  [](const Communicator& ranks, const Handles& handles, const Handle& numbers, const Range& own) {
                    return with_arrays(handles, [&](const std::vector<Array>& arrays) {
                      return Exchange::of_elements(ranks, arrays, numbers.array, own);
                    });
                  })
      .def("start",
           [](Exchange& self, const Handles& handles) {
             with_arrays(handles, [&](const std::vector<Array>& arrays) { self.start(arrays); });
           })
      .def("wait",
           [](Exchange& self, const Handles& handles) { with_arrays(handles, [&](const auto&) { self.wait(); }); })
      .def_prop_ro("messages", &Exchange::messages)
      .def_prop_ro("bytes", &Exchange::bytes);
}

}  // namespace

void bind_distributed(nb::module_& module) {
  bind_ranks(module);
  bind_spread_arrays(module);
  bind_exchange(module);
}

}  // namespace squall::python
