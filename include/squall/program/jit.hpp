#pragma once

#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "squall/program/arguments.hpp"
#include "squall/program/explanation.hpp"

namespace squall {

namespace program {
class Compiler;
}

/// What `tune` found.
struct Tuning {
  int candidates = 0;
  double default_ms = 0;
  double best_ms = 0;
};

namespace detail {

/// A call as the user wrote it.
struct Request {
  const void* function;
  const void* arguments;
  std::size_t argument_count;
  /// An address that stands for the types that the function receives.
  const void* signature;
  void (*list)(const void* arguments, Listing& listing);
  /// Calls the function, with `fields` in place of the arrays and numbers.
  Flattened (*trace)(const void* function, const void* arguments, std::span<const Field> fields);
  /// Null if the results are to be new arrays.
  const Outputs* outputs;
};

struct Results {
  std::vector<Array> leaves;
  const Outline* outline;
};

/// The part of a program that does not depend on the function's type.
class UntypedProgram {
 public:
  UntypedProgram(std::string name, std::vector<std::string> parameters);
  Results run(const Request& request) const;
  Explanation explain(const Request& request) const;
  std::string source(const Request& request) const;
  void compile(const Request& request) const;
  Tuning tune(const Request& request) const;
  std::int64_t scratch_bytes() const;
  void release_scratch() const;

 private:
  std::shared_ptr<program::Compiler> compiler_;
};

template <class>
inline char signature = 0;

}  // namespace detail

/// A function of fields that is compiled at its first call for each kind of arguments, and runs where they live.
/// Copies of a program share their kernels, and threads may share a program.
template <class Function>
class Program {
 public:
  Program(std::string name, std::vector<std::string> parameters, Function function)
      : function_(std::move(function)), untyped_(std::move(name), std::move(parameters)) {}

  /// Returns new arrays, in the structure in which the function returns its fields.
  /// Called on fields, inside another program, it is inlined.
  template <class... Arguments>
  auto operator()(const Arguments&... arguments) const {
    const Given<Arguments...> given{arguments...};
    if constexpr (detail::Structure<Given<Arguments...>>::has_fields) {
      return call_on(function_, given, {});
    } else {
      const detail::Results results = untyped_.run(request(given));
      return detail::rebuild<decltype(call_on(function_, given, {}))>(results.leaves, *results.outline);
    }
  }

  /// Computes each result on the range of its output. Outputs may overlap the arguments.
  template <class... Arguments>
  void into(const detail::Outputs& outputs, const Arguments&... arguments) const {
    untyped_.run(request(std::tie(arguments...), &outputs));
  }

  // These compile what the call would, and run nothing.
  template <class... Arguments>
  Explanation explain(const Arguments&... arguments) const {
    return untyped_.explain(request(std::tie(arguments...)));
  }
  template <class... Arguments>
  Explanation explain_into(const detail::Outputs& outputs, const Arguments&... arguments) const {
    return untyped_.explain(request(std::tie(arguments...), &outputs));
  }
  template <class... Arguments>
  std::string source(const Arguments&... arguments) const {
    return untyped_.source(request(std::tie(arguments...)));
  }
  template <class... Arguments>
  std::string source_into(const detail::Outputs& outputs, const Arguments&... arguments) const {
    return untyped_.source(request(std::tie(arguments...), &outputs));
  }

  // Fills the disk cache with the kernels for this shape and with shape-generic ones, and runs nothing. This shape
  // keeps its own kernels, however many others the program meets.
  template <class... Arguments>
  void compile(const Arguments&... arguments) const {
    untyped_.compile(request(std::tie(arguments...)));
  }
  template <class... Arguments>
  void compile_into(const detail::Outputs& outputs, const Arguments&... arguments) const {
    untyped_.compile(request(std::tie(arguments...), &outputs));
  }

  // Times other schedules for this call, and keeps the fastest, also in the disk cache. All arrays end as they began.
  template <class... Arguments>
  Tuning tune(const Arguments&... arguments) const {
    return untyped_.tune(request(std::tie(arguments...)));
  }
  template <class... Arguments>
  Tuning tune_into(const detail::Outputs& outputs, const Arguments&... arguments) const {
    return untyped_.tune(request(std::tie(arguments...), &outputs));
  }

  /// The scratch memory that the program holds now, on all devices and streams.
  std::int64_t scratch_bytes() const { return untyped_.scratch_bytes(); }
  /// Frees it. The next call allocates again, but CUDA graphs that captured a call must not run any more.
  void release_scratch() const { untyped_.release_scratch(); }

 private:
  template <class... Arguments>
  using Given = std::tuple<const Arguments&...>;

  template <class... Arguments>
  static auto call_on(const Function& function, const Given<Arguments...>& given, std::span<const Field> fields) {
    constexpr bool fits = std::is_invocable_v<const Function&, detail::Transformed<Arguments, detail::Receive>...>;
    static_assert(fits,
                  "the program's function must be callable as const, with a Field for each array and number, and a "
                  "std::string for each string");
    if constexpr (fits) {
      detail::Receive receive{fields};
      // The result is copied while what the function received is alive, since it may refer to that.
      const auto copied = [](const auto& result) {
        const auto same = [](const auto& leaf) { return leaf; };
        return detail::StructureOf<decltype(result)>::transform(result, same);
      };
      return copied(std::apply(function, detail::Structure<Given<Arguments...>>::transform(given, receive)));
    } else {
      return Field();
    }
  }

  template <class... Arguments>
  detail::Request request(const Given<Arguments...>& given, const detail::Outputs* outputs = nullptr) const {
    using All = Given<Arguments...>;
    return {&function_,
            &given,
            sizeof...(Arguments),
            &detail::signature<detail::Transformed<All, detail::Receive>>,
            [](const void* all, detail::Listing& listing) {
              detail::Structure<All>::walk(*static_cast<const All*>(all), listing);
            },
            [](const void* function, const void* all, std::span<const Field> fields) {
              return detail::flatten(
                  call_on(*static_cast<const Function*>(function), *static_cast<const All*>(all), fields));
            },
            outputs};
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
