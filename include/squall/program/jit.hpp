#pragma once

#include <array>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "squall/core/array.hpp"
#include "squall/graph/structure.hpp"
#include "squall/program/explanation.hpp"

namespace squall {

namespace program {
class Compiler;
}

namespace detail {

/// An array or a number, for the length of one call.
struct Argument {
  Argument(const Array& given) : array(&given) {}
  template <class T>
  requires std::is_arithmetic_v<T> Argument(T given) : number(given) {}

  const Array* array = nullptr;
  Number number;
};

struct Call {
  std::span<const Argument> arguments;
  /// Calls the user's function, which is `function`, on fields.
  Flattened (*trace)(const void* function, std::span<const Field> fields);
  const void* function;
  /// False if the results are to be new arrays.
  bool has_outputs = false;
  std::span<const Array* const> outputs{};
};

struct Results {
  std::vector<Array> leaves;
  std::vector<std::size_t> lengths;
};

/// The part of a program that does not depend on the function's type.
class UntypedProgram {
 public:
  UntypedProgram(std::string name, std::vector<std::string> parameters);
  Results run(const Call& call) const;
  void run_into(const Call& call) const;
  Explanation explain(const Call& call) const;
  std::string source(const Call& call) const;

 private:
  std::shared_ptr<program::Compiler> compiler_;
};

/// The arrays given to `into`: one, a braced list, or a tuple, pair, array or vector of them.
class Outputs {
 public:
  Outputs(const Array& array) { add(array); }
  template <std::same_as<Array>... More>
  Outputs(const Array& first, const Array& second, const More&... more) {
    add(first), add(second), (add(more), ...);
  }
  template <class Arrays>
  requires(std::is_class_v<Arrays> && !std::is_same_v<Arrays, Array>) Outputs(const Arrays& arrays) {
    auto visit = [this](const Array& array) { add(array); };
    auto length = [](std::size_t) {};
    Structure<Arrays>::walk(arrays, visit, length);
  }

  std::span<const Array* const> arrays() const { return {count_ <= few_.size() ? few_.data() : many_.data(), count_}; }

 private:
  void add(const Array& array) {
    if (count_ == few_.size()) many_.assign(few_.begin(), few_.end());
    (count_ < few_.size() ? few_[count_] : many_.emplace_back()) = &array;
    ++count_;
  }

  std::array<const Array*, 64> few_{};  // so that a call allocates nothing
  std::vector<const Array*> many_;
  std::size_t count_ = 0;
};

template <class>
using AsField = Field;

}  // namespace detail

/// A function of fields that is compiled at its first call for each kind of arguments, and runs where they live.
/// Arguments are arrays and numbers. Copies of a program share their kernels, and threads may share a program.
template <class Function>
class Program {
 public:
  Program(std::string name, std::vector<std::string> parameters, Function function)
      : function_(std::move(function)), untyped_(std::move(name), std::move(parameters)) {}

  /// Returns new arrays, in the structure in which the function returns its fields.
  /// Called on fields, inside another program, it is inlined.
  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    if constexpr ((std::is_same_v<Arguments, Field> || ...)) {
      return function_(Field(arguments)...);
    } else {
      const detail::Results results = untyped_.run(call(Given<Arguments...>{arguments...}));
      using Result = std::decay_t<std::invoke_result_t<const Function&, detail::AsField<Arguments>...>>;
      return detail::rebuild<Result>(results.leaves, results.lengths);
    }
  }

  /// Computes each result on the range of its output. Outputs may overlap the arguments.
  template <class... Arguments>
  void into(const detail::Outputs& outputs, const Arguments&... arguments) const {
    untyped_.run_into(call(Given<Arguments...>{arguments...}, &outputs));
  }

  // These compile what the call would, and run nothing.
  template <class... Arguments>
  Explanation explain(const Arguments&... arguments) const {
    return untyped_.explain(call(Given<Arguments...>{arguments...}));
  }
  template <class... Arguments>
  Explanation explain_into(const detail::Outputs& outputs, const Arguments&... arguments) const {
    return untyped_.explain(call(Given<Arguments...>{arguments...}, &outputs));
  }
  template <class... Arguments>
  std::string source(const Arguments&... arguments) const {
    return untyped_.source(call(Given<Arguments...>{arguments...}));
  }
  template <class... Arguments>
  std::string source_into(const detail::Outputs& outputs, const Arguments&... arguments) const {
    return untyped_.source(call(Given<Arguments...>{arguments...}, &outputs));
  }

 private:
  template <class... Arguments>
  using Given = std::array<detail::Argument, sizeof...(Arguments)>;

  template <std::size_t... N>
  static detail::Flattened trace(const void* function, [[maybe_unused]] std::span<const Field> fields) {
    constexpr bool fits = std::is_invocable_v<const Function&, decltype(Field(fields[N]))...>;
    static_assert(fits, "the program's function does not take this many Fields");
    if constexpr (fits) {
      return detail::flatten((*static_cast<const Function*>(function))(Field(fields[N])...));
    } else {
      return {};
    }
  }

  template <std::size_t Count>
  detail::Call call(const std::array<detail::Argument, Count>& arguments,
                    const detail::Outputs* outputs = nullptr) const {
    const auto tracer = []<std::size_t... N>(std::index_sequence<N...>) { return &trace<N...>; }
    (std::make_index_sequence<Count>());
    if (outputs == nullptr) return {arguments, tracer, &function_};
    return {arguments, tracer, &function_, true, outputs->arrays()};
  }

  Function function_;
  detail::UntypedProgram untyped_;
};

/// The names appear in messages and profiles.
template <class Function>
Program<Function> jit(std::string name, std::vector<std::string> parameters, Function function) {
  return {std::move(name), std::move(parameters), std::move(function)};
}

template <class Function>
Program<Function> jit(std::string name, Function function) {
  return {std::move(name), {}, std::move(function)};
}

template <class Function>
Program<Function> jit(Function function) {
  return {"program", {}, std::move(function)};
}

}  // namespace squall
