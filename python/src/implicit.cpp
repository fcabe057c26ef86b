// Jacobians, solvers and steppers. The package squall.column gives them their types and docstrings.
#include <fmt/format.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>

#include <algorithm>

#include "squall/column/stepping.hpp"
#include "states.hpp"
#include "streams.hpp"

namespace squall::python {
namespace {

using column::BlockMatrix;
using column::Preconditioner;
using column::Solver;
using column::State;
using Arrays = std::map<std::string, Array>;
using BlockNames = std::vector<BlockNameLike>;

/// The function gets its states in the order of `like`.
column::Tendency tendency_of(const nb::object& function, const char* noun, const nb::object& like = {}) {
  return [function, noun, like](const State& state) {
    return StateLike{call(function, dict_of(state, like))}.state(fmt::format("the result of {}", noun));
  };
}

BlockMatrix matrix_from(const nb::object& result, const char* noun) {
  if (!nb::isinstance<BlockMatrix>(result)) refuse_type(fmt::format("{} must return a BlockMatrix", noun), result);
  return nb::cast<const BlockMatrix&>(result);
}

void bind_jacobians(nb::module_& module) {
  module.def("column_jacobian",
             [](const nb::object& tendency, const StateLike& state, const DimLike& dim, const BlockNames& dropped) {
               return column::jacobian(tendency_of(tendency, "the tendency", state.given), state.state("the state"),
                                       dim, {dropped.begin(), dropped.end()});
             });
  module.def("column_check_jacobian",
             [](const BlockMatrix& matrix, const nb::object& tendency, const StateLike& state) {
               nb::typed<nb::dict, nb::str, StateDict> errors;
               for (const auto& [row, of_row] : column::check_jacobian(
                        matrix, tendency_of(tendency, "the tendency", state.given), state.state("the state")))
                 errors[nb::cast(row)] = dict_of(of_row, state.given);
               return errors;
             });
}

/// These objects hold Python's functions where the collector cannot see them, so the package makes them for each use.
void bind_solvers(nb::module_& module) {
  nb::class_<Solver>(module, "NativeSolver")
      .def(nb::init<>())
      .def("__init__",
           [](Solver* self, const nb::object& method, bool is_exact) {
             const auto factor = [method](const BlockMatrix& matrix) {
               const nb::object inverse = call(method, BlockMatrix(matrix));
               if (PyCallable_Check(inverse.ptr()) == 0)
                 refuse_type("a solver's method must return a function of the right-hand side", inverse);
               return tendency_of(inverse, "a solver's inverse");
             };
             new (self) Solver(factor, is_exact);
           })
      .def_prop_ro("is_exact", &Solver::is_exact)
      .def("__call__", [](const Solver& self, const BlockMatrix& matrix) {
        return nb::cpp_function([inverse = self.factor(matrix)](const StateLike& right) {
          return dict_of(inverse(right.state("the right-hand side")), right.given);
        });
      });
  nb::class_<Preconditioner>(module, "NativePreconditioner")
      .def("__init__",
           [](Preconditioner* self, const nb::object& approximate, const Solver& solver) {
             const auto approximation = [approximate](const BlockMatrix& matrix) {
               return matrix_from(call(approximate, BlockMatrix(matrix)), "a preconditioner's function");
             };
             new (self) Preconditioner{approximation, solver};
           })
      .def("__call__", [](const Preconditioner& self, const BlockMatrix& matrix) { return self.approximate(matrix); });

  module.def("column_solve", [](const BlockMatrix& matrix, const StateLike& right, const Solver& solver) {
    return dict_of(column::solve(matrix, right.state("the right-hand side"), solver), right.given);
  });
  module.def("column_solve_band",
             [](const column::Band& matrix, const Operand& right) { return column::solve(matrix, right); });
  module.def("column_banded_lu", column::banded_lu);
  module.def("column_block_banded_lu", column::block_banded_lu);
  module.def("column_block_diagonal", column::block_diagonal);
  module.def("column_block_triangular", column::block_triangular);
  module.def("column_arrowhead", column::arrowhead);
  module.def("column_stationary", column::stationary);
  module.def("column_schur_reduction", column::schur_reduction);
  module.def("column_approximate_arrowhead", column::approximate_arrowhead);

  module.def("column_solver_of", [](const Preconditioner& preconditioner) { return preconditioner.solver; });
  module.def("column_main_diagonal", column::main_diagonal);
  module.def("column_diagonal_blocks", column::diagonal_blocks);
  module.def("column_arrowhead_part", column::arrowhead_part);
  module.def("column_given_matrix", column::given_matrix);
  module.def("column_weighted", [](const Preconditioner& other, const StateLike& weights) {
    return column::weighted(other, weights.state("the weights"));
  });
  module.def("column_is_singular", [](const StateLike& solution, const DimLike& dim) {
    return column::is_singular(solution.state("the solution"), dim);
  });
}

/// A state outside a program. It remembers what Python knows of each variable besides its memory.
class ArrayState {
 public:
  Arrays read(nb::handle mapping, const char* noun) {
    Arrays arrays;
    for (const auto& [name, value] : named_items(mapping, noun, "arrays")) {
      const Handle* handle = handle_of(value);
      if (handle == nullptr) refuse_type(fmt::format("'{}' in {} must be a squall.Array", name, noun), value);
      if (const auto known = std::ranges::find(handles_, name, &Named::first); known != handles_.end()) {
        known->second = *handle;
      } else {
        handles_.emplace_back(name, *handle);
      }
      arrays.emplace(name, handle->array);
    }
    return arrays;
  }

  nb::dict write(const Arrays& arrays) const {
    nb::dict result;
    for (const auto& [name, handle] : handles_)
      result[nb::cast(name)] = wrap({arrays.at(name), handle.labels, handle.library});
    return result;
  }

  Placement placement() const {
    Placement placement;
    for (const auto& named : handles_) placement.add(named.second);
    return placement;
  }

 private:
  using Named = std::pair<std::string, Handle>;
  std::vector<Named> handles_;
};

void bind_array_functions(nb::module_& module) {
  module.def("column_find_singular", [](const nb::object& solution, const DimLike& given) {
    ArrayState state;
    const Arrays arrays = state.read(solution, "the solution");
    const Dim dim = given;
    return state.placement().run([&] { return column::find_singular(arrays, dim); });
  });
  module.def("column_converge", [](const nb::object& step, const nb::object& guess, double tolerance, int max_steps,
                                   const std::map<std::string, double>& scales) {
    ArrayState state;
    const Arrays first = state.read(guess, "the guess");
    const auto locked_step = [&](const Arrays& arrays) {
      const WithGil gil;
      return state.read(call(step, state.write(arrays)), "the result of the step");
    };
    const column::Converged result =
        state.placement().run([&] { return column::converge(locked_step, first, tolerance, max_steps, scales); });
    return std::tuple(nb::typed<nb::dict, nb::str, nb::any>(state.write(result.state)), result.steps, result.change,
                      result.met_tolerance);
  });
}

using Matrix = std::vector<std::vector<double>>;
using TableauParts = std::tuple<Matrix, Matrix, std::vector<double>, std::vector<double>>;

TableauParts parts_of(const column::Tableau& tableau) {
  return {tableau.explicit_matrix, tableau.implicit_matrix, tableau.explicit_weights, tableau.implicit_weights};
}

void bind_steppers(nb::module_& module) {
  nb::class_<column::Newton>(module, "NativeNewton")
      .def("__init__", [](column::Newton* self, const StateLike& like, int iterations, const Solver& solver,
                          const BlockNames& dropped, const std::optional<nb::object>& jacobian, bool keeps_jacobian) {
        column::Newton options{iterations, solver, {dropped.begin(), dropped.end()}, {}, keeps_jacobian};
        if (jacobian) {
          options.jacobian = [function = *jacobian, like](const State& state) {
            return matrix_from(call(function, dict_of(state, like.given)), "jacobian");
          };
        }
        new (self) column::Newton(std::move(options));
      });
  module.def("column_newton",
             [](const nb::object& residual, const StateLike& guess, const DimLike& dim, const column::Newton& options) {
               return dict_of(column::newton(tendency_of(residual, "the residual", guess.given),
                                             guess.state("the guess"), dim, options),
                              guess.given);
             });
  module.def("column_ars222", [] { return parts_of(column::ars222()); });
  module.def("column_ars343", [] { return parts_of(column::ars343()); });
  module.def("column_imex_step",
             [](const nb::object& explicit_tendency, const nb::object& implicit_tendency, const StateLike& state,
                const Operand& time_step, const DimLike& dim, const TableauParts& tableau, const column::Newton& newton,
                const std::optional<nb::object>& after_solve) {
               const auto& [explicit_matrix, implicit_matrix, explicit_weights, implicit_weights] = tableau;
               column::Imex options{{explicit_matrix, implicit_matrix, explicit_weights, implicit_weights}, newton};
               if (after_solve) {
                 options.after_solve = [&](const State& solved, const Field& tau) {
                   return StateLike{call(*after_solve, dict_of(solved, state.given), Field(tau))}.state(
                       "the result of after_solve");
                 };
               }
               return dict_of(column::imex_step(tendency_of(explicit_tendency, "the explicit tendency", state.given),
                                                tendency_of(implicit_tendency, "the implicit tendency", state.given),
                                                state.state("the state"), time_step, dim, options),
                              state.given);
             });
}

}  // namespace

void bind_implicit(nb::module_& module) {
  bind_jacobians(module);
  bind_solvers(module);
  bind_array_functions(module);
  bind_steppers(module);
}

}  // namespace squall::python
