// The functions of the language, but for loops.
#include <fmt/format.h>

#include "squall/graph/derivative.hpp"
#include "squall/squall.hpp"
#include "states.hpp"

namespace squall::python {
namespace {

using namespace nb::literals;

using Unary = Field (*)(const Field&);
using Binary = Field (*)(const Field&, const Field&);
using Along = Field (*)(const Field&, Dim);
using Reduction = Field (*)(const Field&, const Dims&);

void add_pointwise(nb::module_& module) {
  const auto unary = [&](const char* name, Unary function, const char* doc) {
    module.def(
        name, [function](const Operand& x) { return function(x); }, "x"_a, doc);
  };
  const auto binary = [&](const char* name, Binary function, const char* doc) {
    module.def(
        name, [function](const Operand& a, const Operand& b) { return function(a, b); }, "a"_a, "b"_a, doc);
  };
  unary("abs", abs, "The absolute value, which is real also for a complex field.");
  unary("sign", sign, "-1, 0 or 1, or for a complex field `x / abs(x)`.");
  unary("floor", floor, "Rounds down, and keeps the dtype.");
  unary("ceil", ceil, "Rounds up, and keeps the dtype.");
  unary("trunc", trunc, "Rounds towards zero, and keeps the dtype.");
  unary("round", round, "Rounds to the nearest whole number, and halves to the even one.");
  unary("sqrt", sqrt, "The square root, correctly rounded.");
  unary("isnan", isnan, "Whether `x` is NaN.");
  unary("isinf", isinf, "Whether `x` is infinite.");
  unary("isfinite", isfinite, "Whether `x` is neither infinite nor NaN.");
  unary("real", real, "The real part.");
  unary("imag", imag, "The imaginary part.");
  unary("conj", conj, "The complex conjugate.");
  unary("arg", arg, "The angle from the positive real axis, in [-pi, pi].");
  unary("cbrt", cbrt, "The cube root.");
  unary("exp", exp, "e to the power `x`.");
  unary("exp2", exp2, "2 to the power `x`.");
  unary("expm1", expm1, "`exp(x) - 1`, accurate near 0.");
  unary("log", log, "The natural logarithm.");
  unary("log2", log2, "The logarithm to base 2.");
  unary("log10", log10, "The logarithm to base 10.");
  unary("log1p", log1p, "`log(1 + x)`, accurate near 0.");
  unary("sin", sin, "The sine of an angle in radians.");
  unary("cos", cos, "The cosine of an angle in radians.");
  unary("tan", tan, "The tangent of an angle in radians.");
  unary("asin", asin, "The inverse sine.");
  unary("acos", acos, "The inverse cosine.");
  unary("atan", atan, "The inverse tangent.");
  unary("sinh", sinh, "The hyperbolic sine.");
  unary("cosh", cosh, "The hyperbolic cosine.");
  unary("tanh", tanh, "The hyperbolic tangent.");
  unary("asinh", asinh, "The inverse hyperbolic sine.");
  unary("acosh", acosh, "The inverse hyperbolic cosine.");
  unary("atanh", atanh, "The inverse hyperbolic tangent.");
  unary("erf", erf, "The error function.");
  unary("erfc", erfc, "`1 - erf(x)`, accurate for large `x`.");
  unary("store", store, "Makes the scheduler keep `x` in memory. It changes no bit of any result.");
  unary("recompute", recompute,
        "Makes the scheduler compute `x` wherever it is used. It changes no bit of any result.");
  binary("floor_divide", floor_divide, "`a // b`. Integers give 0 on division by zero.");
  binary("copysign", copysign, "The magnitude of `a` with the sign of `b`.");
  binary("pow", pow, "`a ** b`");
  binary("atan2", atan2, "The angle of the point with ordinate `a` and abscissa `b`.");
  binary("hypot", hypot, "`sqrt(a * a + b * b)`, without overflow.");
  binary("make_complex", make_complex, "The complex field with real part `a` and imaginary part `b`.");
  binary("min", min, "The lesser of two values at each point. A NaN is passed on.");
  binary("max", max, "The greater of two values at each point. A NaN is passed on.");

  module.def(
      "fma", [](const Operand& a, const Operand& b, const Operand& c) { return fma(Field(a), Field(b), Field(c)); },
      "a"_a, "b"_a, "c"_a, "`a * b + c`, rounded once.");
  module.def(
      "cast", [](const Operand& x, const DTypeLike& dtype) { return cast(Field(x), DType(dtype)); }, "x"_a, "dtype"_a,
      "`x` with another dtype. Float to integer truncates and saturates, and takes NaN to 0.");
  module.def(
      "where",
      [](const Operand& condition, const Operand& a, const Operand& b) {
        if (!nb::isinstance<RegionField>(condition.given)) return where(Field(condition), a, b);
        return where(nb::cast<const RegionField&>(condition.given).region, a, b);
      },
      "condition"_a, "a"_a, "b"_a,
      "`a` where `condition` is true, else `b`.\n\n"
      "Both must cover the result, unless the condition is a Region: then each needs to cover only its own part.");
}

/// Whether `given` is the second of the two words that are allowed.
bool is_second(std::string_view name, std::string_view given, std::string_view first, std::string_view second) {
  if (given != first && given != second)
    throw ArgumentError(fmt::format("{} must be '{}' or '{}', but is '{}'", name, first, second, given));
  return given == second;
}

void add_ranges(nb::module_& module) {
  const auto along = [&](const char* name, Along function, const char* doc) {
    module.def(
        name, [function](const Operand& field, const DimLike& dim) { return function(field, dim); }, "field"_a, "dim"_a,
        doc);
  };
  along("first", first, "The first index of the field's own range, as an integer inside the program.");
  along("last", last, "The last index of the field's own range, as an integer inside the program.");
  along("size", size, "The length of the field's own range, as an integer inside the program.");
  along("periodic", periodic,
        "Repeats the field's own range beyond its edges. Restrict an array that has a halo first.");
  along("clamp", clamp, "Repeats the field's edge values beyond its edges.");
  module.def(
      "pad", [](const Operand& field, const DimLike& dim, const Operand& value) { return pad(field, dim, value); },
      "field"_a, "dim"_a, "value"_a, "Gives `value` beyond the field's edges. It may vary along other dimensions.");
  module.def(
      "mirror",
      [](const Operand& field, const DimLike& dim, std::string_view about, std::string_view parity) {
        return mirror(field, dim, is_second("about", about, "cell", "face") ? About::face : About::cell,
                      is_second("parity", parity, "even", "odd") ? Parity::odd : Parity::even);
      },
      "field"_a, "dim"_a, "about"_a, "parity"_a = "even",
      nb::sig("def mirror(field: squall.typing.FieldLike, dim: squall.typing.DimLike, about: typing.Literal['cell', "
              "'face'], "
              "parity: typing.Literal['even', 'odd'] = 'even') -> Field"),
      "Reflects the field at its edges.\n\n"
      "For a field that starts at 0, 'cell' takes index -1 from 1, and 'face' takes it from 0. 'odd' changes the sign "
      "with each reflection.");
  module.def(
      "index", [](const DimLike& dim) { return index(Dim(dim)); }, "dim"_a,
      "The index along `dim`, as an i64 field without bounds.");
  module.def(
      "rename", [](const Operand& field, const DimLike& from, const DimLike& to) { return rename(field, from, to); },
      "field"_a, "old"_a, "new"_a, "The field with its dimension `old` called `new`, which it must not have already.");
  module.def(
      "take",
      [](const Operand& field, const DimLike& dim, const Operand& indices) {
        return take(field, Dim(dim), Field(indices));
      },
      "field"_a, "dim"_a, "indices"_a,
      "The field at absolute indices along `dim`, which are clamped to its own range.\n\n"
      "The result has the dimensions of `indices`, and those of the field but `dim`.");
  module.def(
      "take",
      [](const Operand& field, const DimsLike& dims, const std::vector<Operand>& indices) {
        return take(field, dims.dims(), std::vector<Field>(indices.begin(), indices.end()));
      },
      "field"_a, "dim"_a, "indices"_a,
      "The same along several dimensions at once: `take(table, (T, P), (row, column))`.");
}

void add_reductions(nb::module_& module) {
  const auto reduction = [&](const char* name, Unary total, Reduction partial, const char* doc) {
    module.def(
        name,
        [total, partial](const Operand& x, const std::optional<DimsLike>& dims) {
          return dims ? partial(x, dims->dims()) : total(x);
        },
        "x"_a, "dims"_a = nb::none(), doc);
  };
  reduction("prod", prod, prod, "The product over the whole range of `dims`, or of all dimensions.");
  reduction("min", min, min, "The least value over the whole range of `dims`, or of all dimensions.");
  reduction("max", max, max, "The greatest value over the whole range of `dims`, or of all dimensions.");
  reduction("any", any, any, "Whether any value along `dims`, or along all dimensions, is not zero.");
  reduction("all", all, all, "Whether every value along `dims`, or along all dimensions, is not zero.");
  module.def(
      "sum",
      [](const Operand& operand, const std::optional<DimsLike>& dims, const std::optional<DTypeLike>& accumulator) {
        const Field x = operand;
        const Dims along = dims ? dims->dims() : Dims(x.dims());
        return accumulator ? sum(x, along, *accumulator) : sum(x, along);
      },
      "x"_a, "dims"_a = nb::none(), "accumulator"_a = nb::none(),
      "The sum over the whole range of `dims`, or of all dimensions, by a tree that no layout or device changes.\n\n"
      "It adds in the dtype `accumulator`, which the result has too. Without one, bools and integers add in 64 bits, "
      "f16 in f32, and other dtypes in their own.");
}

std::vector<std::pair<Field, Field>> slopes_of(nb::handle given) {
  const auto is_listed = [](nb::handle value) {
    return nb::isinstance<nb::tuple>(value) || nb::isinstance<nb::list>(value);
  };
  const char* expectation = "slopes must be a list of (field, slope) tuples";
  if (!is_listed(given)) refuse_type(expectation, given);
  std::vector<std::pair<Field, Field>> slopes;
  for (const nb::handle pair : given) {
    if (!is_listed(pair) || nb::len(pair) != 2) refuse_type(expectation, given);
    slopes.emplace_back(Operand{pair[0]}, Operand{pair[1]});
  }
  return slopes;
}

void add_derivatives(nb::module_& module) {
  module.def(
      "frozen", [](const Operand& x) { return frozen(x); }, "x"_a,
      "`x`, which `column.jacobian` takes for a constant. It changes no value, and costs nothing.");
  module.def(
      "custom_derivative",
      [](const Operand& value, nb::handle slopes) { return custom_derivative(value, slopes_of(slopes)); }, "value"_a,
      "slopes"_a,
      nb::sig("def custom_derivative(value: squall.typing.FieldLike, slopes: "
              "collections.abc.Sequence[tuple[squall.typing.FieldLike, squall.typing.FieldLike]]) -> Field"),
      "`value`, for which `column.jacobian` uses the given derivatives in place of its own.\n\n"
      "Each pair is a field and the slope of `value` with respect to it, point by point. "
      "`custom_derivative(exact, [(simpler, 1)])` borrows the derivative of another expression.");
}

}  // namespace

void bind_functions(nb::module_& module) {
  add_pointwise(module);
  add_ranges(module);
  add_reductions(module);
  add_derivatives(module);
  module.def(
      "solve_tridiagonal",
      [](const Operand& lower, const Operand& diagonal, const Operand& upper, const Operand& right,
         const DimLike& dim) { return column::solve_tridiagonal(lower, diagonal, upper, right, dim); },
      "lower"_a, "diagonal"_a, "upper"_a, "right"_a, "dim"_a,
      "Solves `lower * x(dim - 1) + diagonal * x + upper * x(dim + 1) = right` in every column.\n\n"
      "`lower` is not read at the first level, nor `upper` at the last. It does not pivot, so the matrix should be "
      "diagonally dominant or positive definite.");
}

}  // namespace squall::python
