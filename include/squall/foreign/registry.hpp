// Gives programs the names by which C and Fortran call them.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "squall/foreign/squall.h"
#include "squall/graph/connectivity.hpp"
#include "squall/graph/structure.hpp"

namespace squall::foreign {

/// Only `squall_load` makes one. The model thus names the function that fills it, and no linker can drop that:
///
///     extern "C" void dynamics(foreign::Registry& programs) { programs.add("hdiff", {"u", "c"}, hdiff); }
class Registry {
 public:
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;

  /// As `jit`, for a function whose parameters are each a `Field` or a `Connectivity`, and not `auto`.
  /// It returns a field or a structure of fields, whose outputs are given in order.
  template <class Function>
  void add(std::string name, std::vector<std::string> parameters, Function function) {
    constexpr bool has_signature = requires { std::function(function); };
    static_assert(has_signature,
                  "pass a function or a lambda whose parameters are not auto, and not the result of jit");
    if constexpr (has_signature) {
      Definition definition{std::move(name), std::move(parameters), {}, {}};
      define(definition, std::function(std::move(function)));
      definitions_.push_back(std::move(definition));
    }
  }

 private:
  friend struct RegistryAccess;

  struct Definition {
    std::string name;
    std::vector<std::string> parameters;
    std::vector<bool> takes_connectivity;
    std::function<std::vector<Field>(std::span<const Field>)> trace;
  };

  Registry() = default;

  template <class Parameter>
  static auto receive(const Field& field) {
    if constexpr (std::is_same_v<Parameter, Connectivity>) {
      return detail::traced_connectivity(field);
    } else {
      static_assert(std::is_same_v<Parameter, Field>, "C and Fortran can pass only a Field or a Connectivity");
      return field;
    }
  }

  template <class Result, class... Parameters>
  static void define(Definition& definition, std::function<Result(Parameters...)> function) {
    definition.takes_connectivity = {std::is_same_v<std::remove_cvref_t<Parameters>, Connectivity>...};
    definition.trace = [function = std::move(function)](std::span<const Field> fields) {
      return [&]<std::size_t... N>(std::index_sequence<N...>) {
        return detail::flatten(function(receive<std::remove_cvref_t<Parameters>>(fields[N])...)).leaves;
      }
      (std::index_sequence_for<Parameters...>());
    };
  }

  std::vector<Definition> definitions_;
};

}  // namespace squall::foreign
