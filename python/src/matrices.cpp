// The classes Band, Grid and BlockMatrix.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nanobind/stl/map.h>

#include "squall/column/grid.hpp"
#include "states.hpp"

namespace squall::python {
namespace {

using namespace nb::literals;
using column::Band;
using column::BlockMatrix;
using column::BlockName;
using column::Grid;

template <class Matrix>
void add_arithmetic(nb::class_<Matrix>& matrix) {
  const auto both_ways = [&](const std::string& name, auto operation) {
    const std::string plain = "__" + name + "__", reflected = "__r" + name + "__";
    matrix
        .def(
            plain.c_str(), [operation](const Matrix& a, const Matrix& b) { return operation(a, b); }, nb::is_operator())
        .def(
            plain.c_str(), [operation](const Matrix& a, const Operand& b) { return operation(a, Field(b)); },
            nb::is_operator())
        .def(
            reflected.c_str(), [operation](const Matrix& b, const Operand& a) { return operation(Field(a), b); },
            nb::is_operator());
  };
  both_ways("add", std::plus());
  both_ways("sub", std::minus());
  both_ways("mul", std::multiplies());
  matrix.def("__neg__", [](const Matrix& a) { return -a; })
      .def(
          "__matmul__", [](const Matrix& a, const Matrix& b) { return a * b; }, nb::is_operator());
  // NumPy's scalars then leave the operation to the matrix.
  matrix.attr("__array_ufunc__") = nb::none();
  // Python would otherwise iterate by indexing, and a band has a diagonal at every offset.
  matrix.attr("__iter__") = nb::none();
}

Band::Diagonals diagonals_of(nb::handle given) {
  Band::Diagonals diagonals;
  if (given.is_none()) return diagonals;
  if (!nb::hasattr(given, "items")) refuse_type("diagonals must be a mapping from offsets to fields", given);
  for (const nb::handle item : call(given.attr("items"))) {
    int offset = 0;
    if (!nb::try_cast(item[0], offset)) refuse_type("the offset of a diagonal must be an integer of 32 bits", item[0]);
    diagonals[offset] = Operand{item[1]};
  }
  return diagonals;
}

void bind_band(nb::module_& module) {
  nb::class_<Band> band(module, "Band",
                        "A banded matrix in every column. Like a Field, it exists only inside a program.\n\n"
                        "`A(x)` or `A @ x` applies it, and `A * B` or `A @ B` is a product. In `+`, `-` and `*`, a "
                        "field or a number stands for the diagonal matrix: `x * A` scales the rows, `A * x` scales the "
                        "columns, and `A - 1` subtracts the identity.");
  const auto apply = [](const Band& self, const Operand& x) { return self(x); };
  band.def(
          "__init__",
          [](Band* self, const DimLike& dim, const Operand& rows, const Operand& columns, nb::handle diagonals) {
            new (self) Band(dim, rows, columns, diagonals_of(diagonals));
          },
          "dim"_a, "rows"_a, "columns"_a, "diagonals"_a.none() = nb::none(),
          nb::sig("def __init__(self, dim: squall.typing.DimLike, rows: squall.typing.FieldLike, columns: "
                  "squall.typing.FieldLike, diagonals: collections.abc.Mapping[int, squall.typing.FieldLike] | None = "
                  "None) -> None"),
          "The matrix that takes a field with the levels of `columns` to one with those of `rows`.\n\n"
          "Row k has the entry `diagonals[d]` at k in column k + d, and is not read where there is no such column. If "
          "`columns` lacks `dim`, the one diagonal is 0. If only `rows` lacks it, the keys are levels of `columns`, "
          "from 0 for the first or from -1 for the last.")
      .def_prop_ro("dim", &Band::dim, "The dimension of the levels.")
      .def_prop_ro("rows", &Band::rows, "A field with the levels of its results.")
      .def_prop_ro("columns", &Band::columns, "A field with the levels of what it is applied to.")
      .def_prop_ro("diagonals", &Band::diagonals, "Those that are not known to be zero, by offset.")
      .def_prop_ro("width", &Band::width, "From the lowest offset to the highest, or 0 for a zero matrix.")
      .def(
          "__getitem__", [](const Band& self, int offset) { return self[offset]; },
          "One diagonal on all rows, with 0 where it has no entry.")
      .def("__call__", apply, "x"_a, "The product of the matrix and a field.")
      .def("__repr__", [](const Band& self) {
        return fmt::format("<Band of width {} along {}>", self.width(), self.dim().name());
      });
  add_arithmetic(band);
  band.def("__matmul__", apply, nb::is_operator());
  module.def(
      "diagonal", [](const Operand& x, const DimLike& dim) { return column::diagonal(x, dim); }, "x"_a, "dim"_a,
      "The square matrix with `x` on its diagonal.");
}

void bind_grid(nb::module_& module) {
  nb::class_<Grid>(module, "Grid",
                   "The levels of a column and the operators between them, inside a program.\n\n"
                   "Face f lies between the centres f - 1 and f.")
      .def(
          "__init__",
          [](Grid* self, const Operand& face_heights, const DimLike& dim) { new (self) Grid(face_heights, dim); },
          "face_heights"_a, "dim"_a,
          "The heights increase along `dim`, and may differ between columns. There are at least two.")
      .def_ro("dim", &Grid::dim, "The dimension of the levels.")
      .def_ro("faces", &Grid::faces, "The heights of the faces.")
      .def_ro("centres", &Grid::centres, "The heights of the centres.")
      .def_ro("thickness", &Grid::thickness, "The distance between the faces of a cell.")
      .def_ro("face_thickness", &Grid::face_thickness,
              "The distance between the centres beside a face. At the ends it is the cell's thickness.")
      .def_ro("to_faces", &Grid::to_faces, "The mean of the two centres, and the one centre at the ends.")
      .def_ro("to_centres", &Grid::to_centres, "The mean of the two faces.")
      .def_ro("gradient", &Grid::gradient, "From centres to faces, and zero at the ends.")
      .def_ro("divergence", &Grid::divergence, "Of a flux on faces, which counts as zero at both ends.")
      .def_ro("open_divergence", &Grid::open_divergence, "The divergence with the bottom open, for what falls out.")
      .def_ro("from_above", &Grid::from_above, "Gives a face the centre above it, and the top face zero.")
      .def(
          "upwind", [](const Grid& self, const Operand& w) { return self.upwind(w); }, "w"_a,
          "Takes a field on centres to its flux for the velocity `w` on faces, which is zero at the ends.")
      .def(
          "upwind3", [](const Grid& self, const Operand& w) { return self.upwind3(w); }, "w"_a,
          "Like `upwind`, but of third order on even levels. It needs three cells.")
      .def(
          "van_leer",
          [](const Grid& self, const Operand& w, const Operand& x, const Operand& time_step) {
            return self.van_leer(w, x, time_step);
          },
          "w"_a, "x"_a, "time_step"_a,
          "The limited flux of `x`, which has no matrix. The faces next to the ends use `upwind`.");
}

void bind_block_matrix(nb::module_& module) {
  nb::class_<BlockMatrix> matrix(
      module, "BlockMatrix",
      "A square matrix of bands inside a program, with a row and a column of them for each variable.\n\n"
      "`W[row, column]` gets, sets or deletes a block. `W(x)` or `W @ x` applies the matrix to a state, and `A * B` or "
      "`A @ B` is a product. In `+`, `-` and `*`, a number or a field without `dim` stands for that multiple of the "
      "identity, as in `tau * jacobian - 1`.");
  const auto apply = [](const BlockMatrix& self, const StateLike& x) { return dict_of(self(x.state("x")), x.given); };
  matrix
      .def(
          "__init__",
          [](BlockMatrix* self, const StateLike& variables, const DimLike& dim) {
            new (self) BlockMatrix(variables.state("variables"), dim);
          },
          "variables"_a, "dim"_a,
          "The zero matrix. Only the ranges and dtypes of the variables count, and some may lack `dim`.")
      .def_prop_ro("dim", &BlockMatrix::dim, "The dimension of the levels.")
      .def_prop_ro(
          "variables", [](const BlockMatrix& self) { return dict_of(self.variables()); },
          "A field with the levels of each variable.")
      .def_prop_ro(
          "blocks",
          [](const BlockMatrix& self) {
            nb::typed<nb::dict, BlockNameLike, Band> blocks;
            for (const auto& [name, band] : self.blocks())
              blocks[nb::make_tuple(name.row, name.column)] = nb::cast(band, nb::rv_policy::copy);
            return blocks;
          },
          "A new dict of the blocks that are not known to be zero, by (row, column).")
      .def(
          "__getitem__",
          [](const BlockMatrix& self, const BlockNameLike& given) {
            const BlockName name = given;
            return self.block(name.row, name.column);
          },
          "A zero band if there is none.")
      .def(
          "__setitem__",
          [](BlockMatrix& self, const BlockNameLike& given, nb::handle block) {
            const BlockName name = given;
            if (nb::isinstance<Band>(block)) return self.set(name.row, name.column, nb::cast<const Band&>(block));
            if (!Operand::accepts(block)) refuse_type("a block must be a Band, a Field or a number", block);
            self.set(name.row, name.column, Field(Operand{nb::borrow(block)}));
          },
          "name"_a, "block"_a.none(),
          nb::sig("def __setitem__(self, name: tuple[str, str], block: Band | squall.typing.FieldLike, /) -> None"),
          "A band needs the levels of the two variables. A field or a number gives a diagonal block.")
      .def(
          "__delitem__",
          [](BlockMatrix& self, const BlockNameLike& given) {
            const BlockName name = given;
            self.erase(name.row, name.column);
          },
          "Makes a block zero.")
      .def(
          "__contains__",
          [](const BlockMatrix& self, const BlockNameLike& name) { return self.blocks().contains(BlockName(name)); },
          "Whether a block is among `blocks`.")
      .def("__call__", apply, "x"_a, "The product of the matrix and a state, in which a missing variable is zero.")
      .def(
          "copy", [](const BlockMatrix& self) { return self; },
          "A matrix whose blocks can be changed apart from these.")
      .def("__repr__", [](const BlockMatrix& self) {
        std::vector<std::string> blocks;
        for (const auto& [name, band] : self.blocks())
          blocks.push_back(fmt::format("({}, {}): {}", name.row, name.column, band.width()));
        return fmt::format("<BlockMatrix along {} with widths {{{}}}>", self.dim().name(), fmt::join(blocks, ", "));
      });
  add_arithmetic(matrix);
  matrix.def("__matmul__", apply, nb::is_operator());
}

}  // namespace

void bind_matrices(nb::module_& module) {
  bind_band(module);
  bind_grid(module);
  bind_block_matrix(module);
}

}  // namespace squall::python
