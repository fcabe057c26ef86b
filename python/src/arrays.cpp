// What squall.Array and the functions in _array.py need of the library.
#include "arrays.hpp"

#include <nanobind/ndarray.h>

#include "core/dtypes.hpp"
#include "core/memory.hpp"
#include "runtime/gpu.hpp"
#include "squall/squall.hpp"
#include "streams.hpp"
#include "values.hpp"

namespace squall::python {
namespace {

using namespace nb::literals;
using core::ArrayAccess;

Helper array_type("squall._array", "Array");

template <class Item, class Items>
nb::typed<nb::tuple, Item, nb::ellipsis> tuple_of(const Items& items) {
  return nb::tuple(nb::cast(std::vector<Item>(items.begin(), items.end())));
}

nb::object view(const Handle& of, Array array) { return wrap({std::move(array), of.labels, of.library}); }

nb::object borrow(std::uintptr_t address, const DTypeLike& given, const std::vector<Range>& ranges,
                  const std::vector<std::int64_t>& strides, const DeviceLike& device, bool read_only, nb::handle owner,
                  int library) {
  const DType dtype = given;
  const Borrow how{.strides = strides, .device = device, .owner = hold(owner), .drops_owner_later = true};
  Placement placement;
  placement.add(how.device, library);
  return wrap(
      {placement.run([&] { return detail::borrow(std::bit_cast<void*>(address), dtype, read_only, ranges, how); }),
       {},
       library});
}

Array made_on(Device device, const std::function<Array()>& make) {
  Placement placement;
  placement.add(device);
  return placement.run(make);
}

nb::dlpack::dtype dlpack_dtype(DType dtype) {
  using enum nb::dlpack::dtype_code;
  const auto code = dtype == DType::boolean    ? Bool
                    : core::is_signed(dtype)   ? Int
                    : core::is_unsigned(dtype) ? UInt
                    : core::is_real(dtype)     ? Float
                                               : Complex;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

template <class... Traits>
nb::object export_as(const Array& array, nb::handle owner) {
  std::vector<std::size_t> shape;
  for (const Range& range : array.ranges()) shape.push_back(range.size());
  const Device device = array.device();
  return nb::ndarray<nb::array_api, Traits...>(ArrayAccess::data(array), shape.size(), shape.data(), owner,
                                               array.strides().data(), dlpack_dtype(array.dtype()),
                                               device.is_gpu() ? nb::device::cuda::value : nb::device::cpu::value,
                                               std::max(device.index(), 0))
      .cast(nb::rv_policy::reference);
}

/// The tensor in a DLPack capsule, which it keeps alive.
struct Tensor {
  explicit Tensor(nb::handle capsule) {
    nb::ndarray<> writable;
    is_read_only = !nb::try_cast(capsule, writable, false);
    if (!is_read_only) {
      memory = nb::ndarray<nb::ro>(writable);
    } else if (!nb::try_cast(capsule, memory, false)) {
      throw nb::type_error("__dlpack__ gave no DLPack capsule of a version that Squall can read");
    }
  }
  nb::ndarray<nb::ro> memory;
  bool is_read_only;
};

void bind_handle(nb::module_& module) {
  nb::class_<Handle>(module, "Handle")
      .def_prop_ro(
          "dtype", [](const Handle& self) { return NumpyDType(self.array.dtype()); }, "The type of its elements.")
      .def_prop_ro(
          "device", [](const Handle& self) { return self.array.device().name(); }, "'cpu' or 'gpu:N'.")
      .def_prop_ro(
          "ranges", [](const Handle& self) { return tuple_of<Range>(self.array.ranges()); },
          "The index range on each dimension.")
      .def_prop_ro(
          "strides", [](const Handle& self) { return tuple_of<std::int64_t>(self.array.strides()); },
          "In elements, not bytes, in the order of `ranges`.")
      .def_prop_ro(
          "size", [](const Handle& self) { return self.array.size(); }, "The number of elements.")
      .def_prop_ro(
          "is_read_only", [](const Handle& self) { return self.array.is_read_only(); },
          "Whether it is refused as an output.")
      .def(
          "has", [](const Handle& self, const DimLike& dim) { return self.array.has(dim); }, "dim"_a,
          "Whether it has that dimension.")
      .def(
          "range", [](const Handle& self, const DimLike& dim) { return self.array.range(dim); }, "dim"_a,
          "The index range on one dimension.")
      .def_prop_ro("_address",
                   [](const Handle& self) { return std::bit_cast<std::uintptr_t>(ArrayAccess::data(self.array)); })
      .def_prop_ro("_device_index", [](const Handle& self) { return self.array.device().index(); })
      .def_ro("_library", &Handle::library)
      .def_prop_rw(
          "_labels", [](const Handle& self) { return self.labels.is_valid() ? self.labels : nb::none(); },
          [](Handle& self, nb::object labels) { self.labels = std::move(labels); },
          nb::for_getter(nb::sig("def _labels(self) -> typing.Any")));
}

void bind_tensor(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor")
      .def(nb::init<nb::handle>(), "capsule"_a)
      .def_ro("is_read_only", &Tensor::is_read_only)
      .def_prop_ro("address", [](const Tensor& self) { return std::bit_cast<std::uintptr_t>(self.memory.data()); })
      .def_prop_ro("shape",
                   [](const Tensor& self) {
                     return tuple_of<std::int64_t>(std::span(self.memory.shape_ptr(), self.memory.ndim()));
                   })
      .def_prop_ro("strides",
                   [](const Tensor& self) {
                     return tuple_of<std::int64_t>(std::span(self.memory.stride_ptr(), self.memory.ndim()));
                   })
      .def_prop_ro("dtype", [](const Tensor& self) {
        const auto [code, bits, lanes] = self.memory.dtype();
        return tuple_of<int>(std::array<int, 3>{code, bits, lanes});
      });
}

}  // namespace

const Handle* handle_of(nb::handle value) {
  auto* type = reinterpret_cast<PyTypeObject*>(array_type.get().ptr());
  return PyObject_TypeCheck(value.ptr(), type) != 0 && nb::inst_ready(value) ? nb::inst_ptr<Handle>(value) : nullptr;
}

nb::object wrap(Handle handle) {
  nb::object array = nb::inst_alloc(array_type.get());
  new (nb::inst_ptr<Handle>(array)) Handle(std::move(handle));
  nb::inst_mark_ready(array);
  return array;
}

void bind_arrays(nb::module_& module) {
  bind_handle(module);
  bind_tensor(module);
  module.def("borrow", borrow, "address"_a, "dtype"_a, "ranges"_a, "strides"_a, "device"_a, "read_only"_a, "owner"_a,
             "library"_a);
  module.def(
      "view", [](const Handle& of, const Range& range) { return view(of, of.array[range]); }, "of"_a, "range"_a);
  module.def(
      "transposed", [](const Handle& of, const DimsLike& order) { return view(of, of.array.transposed(order.dims())); },
      "of"_a, "order"_a);
  module.def(
      "empty",
      [](const DTypeLike& dtype, const std::vector<Range>& ranges, const DeviceLike& given, bool aligns_rows) {
        const Device device = given;
        return wrap({made_on(device, [&, type = DType(dtype)] {
          return empty(type, ranges, device, aligns_rows ? Padding::aligned_rows : Padding::none);
        })});
      },
      "dtype"_a, "ranges"_a, "device"_a, "aligns_rows"_a);
  module.def(
      "empty_like",
      [](const Handle& model, const DeviceLike& given) {
        const Device device = given;
        return wrap({made_on(device, [&] { return empty_like(model.array, device); }), model.labels});
      },
      "model"_a, "device"_a);
  module.def(
      "copy",
      [](const Handle& destination, const Handle& source) {
        Placement placement;
        placement.add(destination);
        placement.add(source);
        placement.run([&] { copy(destination.array, source.array); });
      },
      "destination"_a, "source"_a);
  module.def(
      "fill",
      [](const Handle& destination, nb::handle builtin) {
        Placement placement;
        placement.add(destination);
        placement.run([&, number = number_of(builtin)] { detail::fill(destination.array, number); });
      },
      "destination"_a, "builtin"_a);
  module.def(
      "export",
      [](const Handle& of, nb::handle owner) {
        return of.array.is_read_only() ? export_as<nb::ro>(of.array, owner) : export_as<>(of.array, owner);
      },
      "of"_a, "owner"_a, nb::sig("def export(of: Handle, owner: object) -> typing.Any"),
      "An object that speaks DLPack, but knows no streams.");
  module.def(
      "device_name", [](const DeviceLike& device) { return Device(device).name(); }, "device"_a);
  module.def(
      "gpu_holding",
      [](std::uintptr_t address) {
        (void)runtime::gpu::properties(Device::gpu());
        return runtime::gpu::owner_of(std::bit_cast<void*>(address)).value_or(Device::gpu()).index();
      },
      "address"_a, nb::call_guard<WithoutGil>());
}

}  // namespace squall::python
