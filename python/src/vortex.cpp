// What the package squall.vortex needs of the library.
#include <nanobind/stl/pair.h>

#include <algorithm>

#include "squall/vortex/arrow.hpp"
#include "squall/vortex/file.hpp"
#include "streams.hpp"
#include "values.hpp"
#include "vortex/arrow_abi.hpp"
#include "vortex/read/exact.hpp"
#include "vortex/summary.hpp"
#include "vortex/types.hpp"

namespace squall::python {
namespace {

using namespace nb::literals;
using namespace vortex;
using Int = std::int64_t;

/// Names in files need not be UTF-8, so text crosses as bytes.
std::string string_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
nb::bytes python_bytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }

std::vector<std::string> strings_of(const std::vector<nb::bytes>& all) {
  std::vector<std::string> strings(all.size());
  std::ranges::transform(all, strings.begin(), string_of);
  return strings;
}

template <class Work>
auto on(Device device, int library, const Work& work) {
  Placement placement;
  placement.add(device, library);
  return placement.run(work);
}

/// A column, and the libraries whose memory it borrows.
struct HeldColumn {
  Column column;
  int library = 0;

  template <class Work>
  auto run(const Work& work) const {
    return on(column.device(), library, work);
  }
  template <class Work>
  nb::object array(const Work& work) const {
    return wrap({run(work), {}, library});
  }
};

using NamedColumns = std::vector<std::pair<nb::bytes, HeldColumn>>;

NamedColumns columns_of(const Table& table) {
  NamedColumns columns;
  for (std::size_t n = 0; n < table.names().size(); ++n)
    columns.emplace_back(python_bytes(table.names()[n]), HeldColumn{table.columns()[n]});
  return columns;
}

Table table_of(const NamedColumns& columns, Placement& placement) {
  std::vector<std::pair<std::string, Column>> named;
  for (const auto& [name, held] : columns) {
    placement.add(held.column.device(), held.library);
    named.emplace_back(string_of(name), held.column);
  }
  return named;
}

/// It releases the structure unless a consumer has moved it out.
template <class Structure>
std::pair<nb::capsule, Structure*> arrow_capsule(const char* name) {
  auto* structure = new Structure{};
  const auto destroy = [](void* address) noexcept {
    auto* own = static_cast<Structure*>(address);
    if constexpr (std::is_same_v<Structure, ArrowDeviceArray>) {
      if (own->array.release != nullptr) own->array.release(&own->array);
    } else if (own->release != nullptr) {
      own->release(own);
    }
    delete own;
  };
  return {nb::capsule(structure, name, destroy), structure};
}

/// A schema and an array.
using Capsules = std::pair<nb::object, nb::object>;

template <class Structure, class Exported>
Capsules export_array(const Exported& exported, const Placement& placement, const char* name) {
  const auto schema = arrow_capsule<ArrowSchema>("arrow_schema");
  const auto array = arrow_capsule<Structure>(name);
  placement.run([&] { to_arrow(exported, schema.second, array.second); });
  return {schema.first, array.first};
}

template <class Exported>
Capsules export_array(const Exported& exported, const Placement& placement, bool stays_on_device) {
  return stays_on_device ? export_array<ArrowDeviceArray>(exported, placement, "arrow_device_array")
                         : export_array<ArrowArray>(exported, placement, "arrow_array");
}

void bind_type(nb::module_& module) {
  nb::class_<Type>(module, "VortexType")
      .def_prop_ro("kind", [](const Type& self) { return name_of(self.kind); })
      .def_ro("is_nullable", &Type::is_nullable)
      .def_prop_ro("dtype", [](const Type& self) { return NumpyDType(self.dtype); })
      .def_ro("precision", &Type::precision)
      .def_ro("scale", &Type::scale)
      .def_prop_ro("unit", [](const Type& self) { return name_of(self.unit); })
      .def_prop_ro("zone", [](const Type& self) { return python_bytes(self.zone); })
      .def_ro("size", &Type::size)
      .def_prop_ro("names",
                   [](const Type& self) {
                     std::vector<nb::bytes> names(self.names.size());
                     std::ranges::transform(self.names, names.begin(), python_bytes);
                     return names;
                   })
      .def_ro("children", &Type::children)
      .def("describe", [](const Type& self) { return python_bytes(self.describe()); })
      .def("to_arrow", [](const Type& self) -> nb::object {
        const auto schema = arrow_capsule<ArrowSchema>("arrow_schema");
        to_arrow(self, schema.second);
        return schema.first;
      });
}

void bind_filters(nb::module_& module) {
  nb::class_<Literal>(module, "VortexLiteral")
      .def_static("integer",
                  [](const std::string& digits) { return LiteralAccess::make(LiteralAccess::Form::integer, digits); })
      .def_static("decimal",
                  [](const std::string& digits) { return LiteralAccess::make(LiteralAccess::Form::decimal, digits); })
      .def_static("real", [](double value) { return Literal(value); })
      .def_static("text", [](const nb::bytes& text) { return Literal(string_of(text)); })
      .def_static("time", [](Int seconds, Int nanoseconds, bool is_of_day) {
        return LiteralAccess::make(is_of_day ? LiteralAccess::Form::time_of_day : LiteralAccess::Form::instant,
                                   LiteralAccess::text(Literal::time(seconds, nanoseconds)));
      });
  nb::class_<Filter>(module, "VortexFilter")
      .def(nb::init<>())
      .def("both", [](const Filter& a, const Filter& b) { return a && b; })
      .def("either", [](const Filter& a, const Filter& b) { return a || b; })
      .def_static("compare", [](const nb::bytes& name, std::string_view relation, const Literal& value) {
        const ColumnName column(string_of(name));
        return relation == "=="   ? column == value
               : relation == "!=" ? column != value
               : relation == "<"  ? column < value
               : relation == "<=" ? column <= value
               : relation == ">"  ? column > value
                                  : column >= value;
      });
}

void bind_column(nb::module_& module) {
  using Self = const HeldColumn&;
  nb::class_<HeldColumn>(module, "VortexColumn")
      .def(
          "__init__",
          [](HeldColumn* self, const Handle& values, const Handle* valid) {
            Placement placement;
            placement.add(values);
            if (valid != nullptr) placement.add(*valid);
            new (self) HeldColumn{
                placement.run([&] { return valid ? Column(values.array, valid->array) : Column(values.array); }),
                values.library | (valid != nullptr ? valid->library : 0)};
          },
          "values"_a, "valid"_a.none())
      .def_prop_ro("type", [](Self self) { return self.column.type(); })
      .def_prop_ro("size", [](Self self) { return self.column.size(); })
      .def_prop_ro("device", [](Self self) { return self.column.device().name(); })
      .def_prop_ro("null_count", [](Self self) { return self.column.null_count(); })
      .def_prop_ro("has_nulls", [](Self self) { return self.column.has_nulls(); })
      .def("values", [](Self self) { return self.array([&] { return self.column.values(); }); })
      .def("valid", [](Self self) { return self.array([&] { return self.column.valid(); }); })
      .def("offsets", [](Self self) { return self.array([&] { return self.column.offsets(); }); })
      .def("plain", [](Self self) { return self.array([&]() -> Array { return self.column; }); })
      .def("fill_null",
           [](Self self, const Literal& filler) { return self.array([&] { return self.column.fill_null(filler); }); })
      .def("elements",
           [](Self self) {
             return HeldColumn{self.column.elements(), self.library};
           })
      .def("field",
           [](Self self, const nb::bytes& name) {
             return HeldColumn{self.run([&, own = string_of(name)] { return self.column.field(own); })};
           })
      .def("to",
           [](Self self, const DeviceLike& given) {
             const Device device = given;
             Placement placement;
             placement.add(self.column.device(), self.library);
             placement.add(device);
             return HeldColumn{placement.run([&] { return self.column.to(device); }), self.library};
           })
      .def("to_arrow", [](Self self, bool stays_on_device) {
        Placement placement;
        placement.add(self.column.device(), self.library);
        return export_array(self.column, placement, stays_on_device);
      });
}

void bind_tables(nb::module_& module) {
  module.def("vortex_check_table", [](const NamedColumns& columns) {
    Placement unused;
    (void)table_of(columns, unused);
  });
  module.def("vortex_to_arrow", [](const NamedColumns& columns, bool stays_on_device) {
    Placement placement;
    const Table table = table_of(columns, placement);
    return export_array(table, placement, stays_on_device);
  });
  module.def("vortex_to_arrow_stream", [](const NamedColumns& columns) -> nb::object {
    Placement placement;
    const Table table = table_of(columns, placement);
    const auto stream = arrow_capsule<ArrowArrayStream>("arrow_array_stream");
    placement.run([&] { to_arrow(table, stream.second); });
    return stream.first;
  });
  module.def("vortex_write", [](const nb::bytes& path, const NamedColumns& columns) {
    Placement placement;
    const Table table = table_of(columns, placement);
    placement.run([&, own = string_of(path)] { write(own, table); });
  });
}

struct HeldBatches {
  Batches batches;
  Device device;
};

std::optional<Rows> rows_of(const std::optional<std::pair<Int, Int>>& rows) {
  return rows ? std::optional(Rows{rows->first, rows->second}) : std::nullopt;
}

void bind_reading(nb::module_& module) {
  using GivenRows = const std::optional<std::pair<Int, Int>>&;
  nb::class_<Compressed>(module, "VortexCompressed")
      .def_prop_ro("type", [](const Compressed& self) { return self.type(); })
      .def_prop_ro("size", &Compressed::size)
      .def_prop_ro("device", [](const Compressed& self) { return self.device().name(); })
      .def_prop_ro("null_count", &Compressed::null_count)
      .def_prop_ro("bytes", &Compressed::bytes)
      .def("fill_null",
           [](const Compressed& self, const Literal& filler) {
             return on(self.device(), 0, [&] { return self.fill_null(filler); });
           })
      .def("valid", [](const Compressed& self) { return on(self.device(), 0, [&] { return self.valid(); }); })
      .def("as_argument",
           [](const Compressed& self) {
             const auto same = [](const Array& array) { return array; };
             return wrap({detail::Structure<Compressed>::transform(self, same)});
           })
      .def("decode",
           [](const Compressed& self) { return HeldColumn{on(self.device(), 0, [&] { return self.decode(); })}; })
      .def(
          "decode_into",
          [](const Compressed& self, const Handle& values, const Handle* valid) {
            on(self.device(), values.library | (valid != nullptr ? valid->library : 0),
               [&] { self.decode_into(values.array, valid != nullptr ? std::optional(valid->array) : std::nullopt); });
          },
          "values"_a, "valid"_a.none());
  nb::class_<HeldBatches>(module, "VortexBatches").def("next", [](HeldBatches& self) {
    const std::optional<Table> table = on(self.device, 0, [&] { return self.batches.next(); });
    return table ? std::optional(columns_of(*table)) : std::nullopt;
  });
  nb::class_<ReadOptions>(module, "VortexReadOptions")
      .def(
          "__init__",
          [](ReadOptions* self, GivenRows rows, const Filter& filter, const DeviceLike& device) {
            new (self) ReadOptions{rows_of(rows), filter, device};
          },
          "rows"_a.none(), "filter"_a, "device"_a);
  nb::class_<File>(module, "VortexFile")
      .def_prop_ro("schema", [](const File& self) { return self.schema(); })
      .def_prop_ro("num_rows", &File::num_rows)
      .def("read",
           [](const File& self, const std::vector<nb::bytes>& columns, const ReadOptions& options) {
             return columns_of(
                 on(options.device, 0, [&, names = strings_of(columns)] { return self.read(names, options); }));
           })
      .def("batches",
           [](const File& self, Int max_rows, const std::vector<nb::bytes>& columns, const ReadOptions& options) {
             return HeldBatches{on(options.device, 0,
                                   [&, names = strings_of(columns)] { return self.batches(max_rows, names, options); }),
                                options.device};
           })
      .def("load", [](const File& self, const nb::bytes& column, const ReadOptions& options) {
        return on(options.device, 0,
                  [&, name = string_of(column)] { return self.load(name, options.device, options.rows); });
      });
}

void bind_opening(nb::module_& module) {
  nb::class_<Limits>(module, "VortexLimits")
      .def(nb::init<>())
      .def_rw("max_depth", &Limits::max_depth)
      .def_rw("max_decoded_bytes", &Limits::max_decoded_bytes);
  module.def("is_vortex_file", [](const nb::bytes& path) { return is_vortex_file(string_of(path)); });
  module.def("vortex_open_path", [](const nb::bytes& path, const Limits& limits) {
    return on({}, 0, [&, own = string_of(path)] { return open(own, limits); });
  });
  module.def("vortex_open_memory",
             [](std::uintptr_t address, std::size_t size, nb::handle owner, const Limits& limits) {
               return open(Bytes(std::bit_cast<const std::byte*>(address), size), limits, hold(owner));
             });
  // `read` takes an offset and a length, and gives bytes.
  module.def("vortex_open_source", [](Int size, nb::handle read, const nb::bytes& name, const Limits& limits) {
    const auto fill = [held = hold(read)](Int offset, std::span<std::byte> into) {
      const WithGil gil;
      const auto bytes = nb::cast<nb::bytes>(call(static_cast<PyObject*>(held.get()), offset, into.size()));
      expect(bytes.size() == into.size(), "asked for {} bytes at byte {}, it gave {}", into.size(), offset,
             bytes.size());
      std::memcpy(into.data(), bytes.c_str(), into.size());
    };
    return on({}, 0, [&, source = Source{size, fill, string_of(name)}] { return open(source, limits); });
  });
}

}  // namespace

void bind_vortex(nb::module_& module) {
  bind_type(module);
  bind_filters(module);
  bind_column(module);
  bind_tables(module);
  bind_reading(module);
  bind_opening(module);
}

}  // namespace squall::python
