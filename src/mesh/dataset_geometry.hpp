// Points, areas and lengths as files store them.
#pragma once

#include "mesh/assemble.hpp"
#include "mesh/conventions.hpp"
#include "mesh/dataset_tables.hpp"

namespace squall::mesh {

/// The variable, which must be there and have one dimension. Its length must be `elements.count`, unless that is 0.
Rows list_of(const Dataset& dataset, const std::string& name, const Elements& elements);

/// The radius of the sphere about the origin on which points with three coordinates lie, or else 0.
double radius_of(const Dataset& dataset, const Coordinates& coordinates);

/// Throws BadVariable for a coordinate that is missing or out of range.
std::vector<Point> read_points(const Dataset& dataset, const Layout& layout, const Coordinates& coordinates,
                               const Elements& elements);

std::vector<double> read_measures(const Dataset& dataset, const std::string& name, const Elements& elements);

}  // namespace squall::mesh
