#pragma once

#include "squall/column/band.hpp"

namespace squall::column {

/// The levels of a column and the operators between them. Face f lies between the centres f - 1 and f.
struct Grid {
  /// The heights increase along `along`, and may differ between columns. There are at least two.
  Grid(const Field& face_heights, Dim along);

  Dim dim;
  /// Heights.
  Field faces, centres;
  Field thickness;
  /// The distance between the centres beside a face. At the ends it is the cell's thickness.
  Field face_thickness;

  /// The mean of the two centres, and the one centre at the ends.
  Band to_faces;
  Band to_centres;
  /// On faces, and zero at the ends.
  Band gradient;
  /// Of a flux on faces, which counts as zero at both ends.
  Band divergence;
  /// The same with the bottom open, for what falls out.
  Band open_divergence;
  /// Gives a face the centre above it, and the top face zero.
  Band from_above;

  // The fluxes of a field on centres for a velocity `w` on faces. They are zero at the ends.
  Band upwind(const Field& w) const;
  /// Of third order on even levels. It needs three cells.
  Band upwind3(const Field& w) const;
  /// Limited, and so without a matrix. The faces next to the ends use `upwind`.
  Field van_leer(const Field& w, const Field& x, const Field& time_step) const;
};

}  // namespace squall::column
