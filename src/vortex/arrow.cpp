#include "squall/vortex/arrow.hpp"

#include <cerrno>

#include "squall/runtime/stream.hpp"
#include "vortex/arrow_abi.hpp"
#include "vortex/column.hpp"
#include "vortex/decode/decoder.hpp"
#include "vortex/format/message.hpp"
#include "vortex/types.hpp"

namespace squall::vortex {
namespace {

constexpr std::int64_t nullable_flag = 2;
constexpr std::int32_t cpu_device = 1, cuda_device = 2;

/// A receiver may move a child out, and release it apart from its parent.
template <class Node>
struct Children {
  explicit Children(std::size_t count) : nodes(count) {
    for (Node& node : nodes) pointers.push_back(&node);
  }
  ~Children() {
    for (Node& node : nodes) {
      if (node.release != nullptr) node.release(&node);
    }
  }
  Children(const Children&) = delete;
  Children& operator=(const Children&) = delete;

  std::vector<Node> nodes;
  std::vector<Node*> pointers;
};

template <class Owner, class Node>
void release(Node* node) {
  delete static_cast<Owner*>(node->private_data);
  node->release = nullptr;
}

std::string format_of(const Type& type) {
  const char unit = "numsD"[static_cast<int>(type.unit)];
  switch (type.kind) {
    case Kind::boolean: return "b";
    case Kind::number: return {"?csilCSILefg"[static_cast<int>(type.dtype)]};
    case Kind::decimal: return fmt::format("d:{},{}{}", type.precision, type.scale, words_of(type) == 4 ? ",256" : "");
    case Kind::date: return fmt::format("td{}", unit);
    case Kind::time: return fmt::format("tt{}", unit);
    case Kind::timestamp: return fmt::format("ts{}:{}", unit, type.zone);
    case Kind::string: return "U";
    case Kind::binary: return "Z";
    case Kind::list: return "+L";
    case Kind::fixed_list: return fmt::format("+w:{}", type.size);
    case Kind::structure: return "+s";
    default: return "n";
  }
}

void export_type(const Type& type, const std::string& name, ArrowSchema* schema) {
  if (type.kind == Kind::unsupported)
    throw ArgumentError(fmt::format("to_arrow: the type of '{}' is not supported", name));
  if (name.find('\0') != std::string::npos)
    throw ArgumentError(
        fmt::format("to_arrow: Arrow cannot take the null character in the name that starts with '{}'", name.c_str()));
  struct Owner {
    std::string format, name;
    Children<ArrowSchema> children;
  };
  std::unique_ptr<Owner> owner(new Owner{format_of(type), name, Children<ArrowSchema>(type.children.size())});
  for (std::size_t n = 0; n < type.children.size(); ++n)
    export_type(type.children[n], type.names.empty() ? "item" : type.names[n], &owner->children.nodes[n]);
  *schema = {owner->format.c_str(),
             owner->name.c_str(),
             nullptr,
             type.is_nullable ? nullable_flag : 0,
             std::ssize(type.children),
             owner->children.pointers.data(),
             nullptr,
             release<Owner>,
             owner.release()};
}

/// Arrow's booleans are bits, and its decimals have 128 of them or more.
Buffer arrow_values(const Data& data, const Type& type, Budget& budget) {
  if (type.kind == Kind::boolean) return pack_bits(data.values, budget);
  if (type.kind != Kind::decimal || data.per_row > 1) return data.values;
  const Step low = steps::plain(data.values);
  return evaluate({{low, steps::sign_word(low)}}, data.rows, data.values.device, budget).values;
}

void export_data(const Data& data, const Type& type, ArrowArray* array) {
  struct Owner {
    Children<ArrowArray> children;
    std::vector<Buffer> buffers{};
    std::vector<const void*> addresses{};
  };
  std::unique_ptr<Owner> owner(new Owner{Children<ArrowArray>(data.children.size())});
  Budget unlimited;
  if (type.kind != Kind::null) owner->buffers.push_back(data.valid ? pack_bits(data.valid, unlimited) : Buffer());
  if (data.offsets) owner->buffers.push_back(data.offsets);
  if (data.values) owner->buffers.push_back(arrow_values(data, type, unlimited));
  for (const Buffer& buffer : owner->buffers) {
    buffer.use();
    owner->addresses.push_back(buffer.data);
  }
  owner->addresses.push_back(nullptr);  // the list itself must not be null
  for (std::size_t n = 0; n < data.children.size(); ++n)
    export_data(data.children[n], type.children[n], &owner->children.nodes[n]);
  *array = {data.rows,
            data.null_count,
            0,
            std::ssize(owner->buffers),
            std::ssize(data.children),
            owner->addresses.data(),
            owner->children.pointers.data(),
            nullptr,
            release<Owner>,
            owner.release()};
}

Column as_structure(const Table& table) {
  Type type{.kind = Kind::structure, .names = table.names()};
  Data data{table.num_rows()};
  const Device device = table.columns().empty() ? Device::cpu() : table.columns().front().device();
  for (const Column& column : table.columns()) {
    type.children.push_back(column.type());
    type.children.back().is_nullable |= column.null_count() > 0;
    data.children.push_back(ColumnAccess::data(column.to(device)));
  }
  return ColumnAccess::make(std::make_shared<const Type>(std::move(type)), std::move(data), device);
}

struct OneBatch {
  Column batch;
  bool is_taken = false;
  std::string error{};

  template <class Work>
  static int guarded(ArrowArrayStream* stream, const Work& work) {
    OneBatch& own = *static_cast<OneBatch*>(stream->private_data);
    try {
      work(own);
      return 0;
    } catch (const std::exception& failure) {
      own.error = failure.what();
      return EIO;
    }
  }
};

}  // namespace

void to_arrow(const Type& type, ArrowSchema* schema) { export_type(type, "", schema); }

void to_arrow(const Column& column, ArrowSchema* schema, ArrowDeviceArray* array) {
  const Device device = column.device();
  *array = {{}, device.index(), device.is_gpu() ? cuda_device : cpu_device, nullptr, {}};
  export_data(ColumnAccess::data(column), column.type(), &array->array);
  try {
    current_stream(device).synchronize();
    to_arrow(column.type(), schema);
  } catch (...) {
    array->array.release(&array->array);
    throw;
  }
}

void to_arrow(const Column& column, ArrowSchema* schema, ArrowArray* array) {
  ArrowDeviceArray on_host;
  to_arrow(column.to(Device::cpu()), schema, &on_host);
  *array = on_host.array;
}

void to_arrow(const Table& table, ArrowSchema* schema, ArrowDeviceArray* array) {
  to_arrow(as_structure(table), schema, array);
}

void to_arrow(const Table& table, ArrowSchema* schema, ArrowArray* array) {
  to_arrow(as_structure(table.to(Device::cpu())), schema, array);
}

void to_arrow(const Table& table, ArrowArrayStream* stream) {
  const auto get_schema = [](ArrowArrayStream* self, ArrowSchema* schema) {
    return OneBatch::guarded(self, [&](const OneBatch& own) { to_arrow(own.batch.type(), schema); });
  };
  const auto get_next = [](ArrowArrayStream* self, ArrowArray* array) {
    return OneBatch::guarded(self, [&](OneBatch& own) {
      *array = {};
      if (!own.is_taken) export_data(ColumnAccess::data(own.batch), own.batch.type(), array);
      own.is_taken = true;
    });
  };
  const auto get_last_error = [](ArrowArrayStream* self) {
    return static_cast<OneBatch*>(self->private_data)->error.c_str();
  };
  *stream = {get_schema, get_next, get_last_error, release<OneBatch>,
             new OneBatch{as_structure(table.to(Device::cpu()))}};
}

}  // namespace squall::vortex
