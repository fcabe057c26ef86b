#include "foreign/call.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory_resource>
#include <optional>
#include <variant>

#include "core/memory.hpp"
#include "foreign/arguments.hpp"
#include "foreign/connectivities.hpp"
#include "foreign/streams.hpp"
#include "runtime/gpu.hpp"
#include "squall/core/error.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::foreign {
namespace {

using Value = std::variant<Array, detail::Number, std::shared_ptr<const Connectivity>>;

struct Output {
  Array array;
  /// Where a GPU's result goes in the end, if that is a variable on the host.
  void* on_host = nullptr;
};

struct OutputList {
  std::span<const Output> outputs;
};

}  // namespace
}  // namespace squall::foreign

template <>
struct squall::detail::Structure<squall::foreign::OutputList> {
  static void walk(const foreign::OutputList& list, Listing& listing) {
    for (const foreign::Output& output : list.outputs) listing.leaf(output.array);
  }
};

namespace squall::foreign {
namespace {

/// A call with no more arguments and outputs than this keeps them on the stack.
constexpr std::size_t few_values = 48;

Value value_of(const squall_argument& argument, bool takes_connectivity, Device device) {
  if (takes_connectivity) return connectivity_of(argument);
  if (argument.kind == SQUALL_NUMBER) return number_of(argument);
  if (argument.kind == SQUALL_ARRAY) return array_of(argument, device);
  throw ArgumentError(fmt::format("it must be an array or a number, but is {}", describe_kind(argument)));
}

Output output_of(const squall_argument& output, Device device) {
  if (!device.is_gpu() || output.kind != SQUALL_ARRAY || output.rank != 0 || runtime::gpu::owner_of(output.data))
    return {array_of(output, device)};
  const Array on_host = array_of(output, Device::cpu());
  return {empty_like(on_host, device), core::ArrayAccess::data(on_host)};
}

void list_values(const void* given, detail::Listing& listing) {
  std::size_t position = 0;
  for (const Value& value : *static_cast<const std::pmr::vector<Value>*>(given)) {
    listing.enter(position++);
    if (const auto* array = std::get_if<Array>(&value)) {
      listing.leaf(*array);
    } else if (const auto* number = std::get_if<detail::Number>(&value)) {
      // A listing takes numbers only by their C++ types.
      listing.leaf(0);
      listing.leaves.back().number = *number;
    } else {
      listing.leaf(*std::get<std::shared_ptr<const Connectivity>>(value));
    }
    listing.leave();
  }
}

detail::Flattened trace(const void* program, const void*, std::span<const Field> fields) {
  return {static_cast<const NamedProgram*>(program)->trace(fields), {}};
}

/// Runs `action`, and puts what `describe` returns before the message of its error.
auto with_context(const auto& describe, const auto& action) {
  try {
    return action();
  } catch (Error& error) {
    error.add_context(describe());
    throw;
  }
}

}  // namespace

void call(const NamedProgram& program, std::span<const squall_argument> outputs,
          std::span<const squall_argument> arguments, int device, void* stream) {
  const std::string& name = program.name;
  if (arguments.size() != program.parameters.size()) {
    throw ArgumentError(fmt::format("{}: it takes the arguments ({}), but the call has {}", name,
                                    fmt::join(program.parameters, ", "), arguments.size()));
  }
  const Stream queue = with_context([&] { return name; }, [&] { return stream_of(device, stream); });
  const Device place = queue.device();
  std::optional<StreamScope> scope;
  if (place.is_gpu()) scope.emplace(queue);

  alignas(Output) std::array<std::byte, few_values * std::max(sizeof(Value), sizeof(Output))> stack;
  std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size(), std::pmr::new_delete_resource());
  std::pmr::vector<Value> values(&memory);
  values.reserve(arguments.size());
  for (std::size_t n = 0; n < arguments.size(); ++n) {
    with_context([&] { return fmt::format("{}: argument '{}'", name, program.parameters[n]); },
                 [&] { values.push_back(value_of(arguments[n], program.takes_connectivity[n], place)); });
  }
  std::pmr::vector<Output> results(&memory);
  results.reserve(outputs.size());
  for (std::size_t n = 0; n < outputs.size(); ++n) {
    with_context([&] { return fmt::format("{}: output {}", name, n + 1); },
                 [&] { results.push_back(output_of(outputs[n], place)); });
  }

  const OutputList list{results};
  const detail::Outputs listed(list);
  program.untyped.run({&program, &values, values.size(), nullptr, list_values, trace, &listed});
  for (const auto& [array, on_host] : results) {
    if (on_host != nullptr)
      runtime::gpu::copy_bytes(place, on_host, core::ArrayAccess::data(array), size_of(array.dtype()), true);
  }
}

}  // namespace squall::foreign
