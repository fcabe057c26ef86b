// The horizontal gradient of a field on a mesh, written as UGRID and as a map.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <regex>
#include <squall/io/mesh.hpp>
#include <squall/squall.hpp>

namespace {

using namespace squall;
using mesh::Xyz;

struct Options {
  std::string mesh, file, variable, output, device;
  std::int64_t level = 0;
  bool keeps_zeros = false;
};

/// Ocean models such as FESOM write zeros below the sea floor, and do not mark them as missing.
Field without_floor(Field values, Field depth) {
  const Field deepest = max(where(values != 0, cast<double>(depth), -HUGE_VAL), depth.dims());
  return where(depth <= deepest, values, std::nan(""));
}

/// The eastward and northward components and the magnitude, or on a plane those along x and y.
std::tuple<Field, Field, Field> slopes(Field values, const mesh::Fields& mesh, Field scale, bool is_sphere) {
  const Field gradient = scale * mesh::gradient(cast<double>(values), mesh);
  const auto component = [](Field vector, int axis) { return take(vector, Xyz, axis); };
  Field east = component(gradient, 0), north = component(gradient, 1);
  if (is_sphere) {
    const Field position = values.has(mesh::Cell) ? mesh.cell_position : mesh.vertex_position;
    const Field x = component(position, 0), y = component(position, 1);
    const Field longitude = atan2(y, x), latitude = atan2(component(position, 2), hypot(x, y));
    const Field outward = cos(longitude) * east + sin(longitude) * north;
    east = cos(longitude) * north - sin(longitude) * east;
    north = cos(latitude) * component(gradient, 2) - sin(latitude) * outward;
  }
  // A cell's gradient comes from the cells around it, and would hide that its own value is missing.
  const auto masked = [&](Field slope) { return where(isfinite(values), slope, std::nan("")); };
  return {masked(east), masked(north), masked(hypot(east, north))};
}

/// The first of the largest variables that have a value for each vertex or cell.
std::string choose_variable(const std::string& file, const mesh::Mesh& mesh) {
  std::pair<double, std::string> best;
  for (const io::Listing& variable : io::list_netcdf(file)) {
    double size = 1;
    bool fits = false;
    for (const Range& range : variable.ranges) {
      size *= static_cast<double>(range.size());
      fits = fits || range.size() == mesh.num_vertices || range.size() == mesh.num_cells;
    }
    if (fits && size > best.first) best = {size, variable.name};
  }
  if (best.second.empty()) {
    throw FileError(
        fmt::format("{} has no variable on the {} vertices or {} cells", file, mesh.num_vertices, mesh.num_cells));
  }
  return best.second;
}

void mask_floor(io::Variable& field) {
  for (const io::Variable& coordinate : field.coordinates) {
    if (coordinate.text("positive") != "down") continue;
    const auto [masked, count] = jit("mask_floor", [](Field values, Field depth) {
      const Field wet = without_floor(values, depth);
      return std::tuple{wet, sum(isnan(wet) & (values == 0))};
    })(field.values, coordinate.values.to(field.values.device()));
    field.values = masked;
    if (const auto zeros = count.item<std::int64_t>(); zeros > 0)
      fmt::print("took {} zeros at the bottom of the columns for the sea floor; --keep-zeros keeps them\n", zeros);
  }
}

std::string units_per_km(const std::string& units) {
  // A difference of one degree Celsius is one kelvin.
  const std::regex celsius("C|deg(rees?)?[ _]?(C|celsius)|celsius", std::regex::icase);
  if (std::regex_match(units, celsius)) return "K km-1";
  return units.empty() || units == "1" ? "km-1" : units + " km-1";
}

/// The first index of every other dimension, and `level` of the last of them.
void draw(const std::string& path, const io::Variable& field, const mesh::Mesh& mesh, std::int64_t level) {
  std::vector<Range> others;
  for (const Range& range : field.values.ranges()) {
    if (range.dim != mesh::Vertex && range.dim != mesh::Cell) others.push_back(range);
  }
  const std::int64_t levels = others.empty() ? 1 : others.back().size();
  if (level >= levels) throw ArgumentError(fmt::format("--level is {}, but the last level is {}", level, levels - 1));
  io::Plot plot{.title = field.text("long_name"), .units = field.text("units")};
  Array view = field.values;
  for (const Range& range : others) {
    const std::int64_t index = range == others.back() ? level : 0;
    view = view[range.dim.range(index, index + 1)];
    if (range.size() > 1) plot.title += fmt::format(", {}[{}]", range.dim.name(), index);
  }
  // A few fronts would leave the rest of the map dark.
  std::vector<double> finite = view.to_vector<double>();
  std::erase_if(finite, [](double value) { return !std::isfinite(value); });
  std::ranges::sort(finite);
  if (const double high = finite.empty() ? 0 : finite[finite.size() * 99 / 100]; high > 0) plot.limits = {0, high};
  io::write_png(path, view, mesh, plot);
}

void run(const Options& options) {
  const Device device = options.device.empty() ? best_device() : Device(options.device);
  const mesh::Mesh mesh = mesh::read(options.mesh);
  io::Variable field = io::read_netcdf(
      options.file, options.variable.empty() ? choose_variable(options.file, mesh) : options.variable, mesh);
  const std::string output = options.output.empty() ? field.name + "_gradient" : options.output;
  for (const std::string& input : {options.mesh, options.file}) {
    if (std::error_code absent; std::filesystem::equivalent(input, output + ".nc", absent))
      throw ArgumentError(fmt::format("the result would replace the input {}; choose another --output", input));
  }
  std::vector<Dim> order;
  for (const Range& range : field.values.ranges()) order.push_back(range.dim);
  field.values = field.values.to(device);
  if (!options.keeps_zeros) mask_floor(field);

  // Lengths are in metres, but a sphere of radius 1 stands for the Earth.
  const double units_in_km = mesh.surface.radius == 1 ? 1 / 6371.229 : 1000;
  const bool is_sphere = mesh.surface.radius > 0;
  const auto [east, north, magnitude] = jit("slopes", [&](Field values, const mesh::Fields& fields, Field scale) {
    return slopes(values, fields, scale, is_sphere);
  })(field.values, mesh.to(device), units_in_km);

  const auto result = [&](const std::string& part, const Array& values) {
    return io::Variable{field.name + "_gradient_" + part,
                        values.transposed(order),
                        {{"long_name", fmt::format("Gradient of {}, {}", field.name, part)},
                         {"units", units_per_km(field.text("units"))}},
                        field.coordinates};
  };
  const std::vector results{result(is_sphere ? "east" : "x", east), result(is_sphere ? "north" : "y", north),
                            result("magnitude", magnitude)};
  draw(output + ".png", results.back(), mesh, options.level);
  io::write_ugrid(output + ".nc", mesh, results);
  fmt::print("wrote {0}.nc and {0}.png\n", output);
}

}  // namespace

int main(int argc, char** argv) try {
  Options options;
  CLI::App app("The horizontal gradient of a field on the vertices or cells of a mesh");
  app.add_option("mesh", options.mesh, "An ICON, MPAS or UGRID file")->required();
  app.add_option("file", options.file, "The NetCDF file with the field")->required();
  app.add_option("variable", options.variable, "The field; by default the largest");
  app.add_option("--level", options.level, "The level on the map, from 0")->check(CLI::NonNegativeNumber);
  app.add_flag("--keep-zeros", options.keeps_zeros, "Take zeros at the bottom of a column for values");
  app.add_option("--device", options.device, "cpu, gpu or gpu:N; by default the best there is");
  app.add_option("--output", options.output, "The results' path without .nc and .png; by default VARIABLE_gradient");
  CLI11_PARSE(app, argc, argv);
  run(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "gradient: " << error.what() << '\n';
  return 1;
}
