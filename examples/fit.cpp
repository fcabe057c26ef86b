// Fits scattered samples on the sphere to a grid of latitudes and longitudes, and smooths that. From the compressed
// columns to the finished map, the data stays on one device.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <numbers>
#include <squall/io/netcdf.hpp>
#include <squall/io/plot.hpp>
#include <squall/squall.hpp>

using namespace squall;

namespace {

const Dim X{"x"}, Y{"y"}, Node{"node"}, Latitude{"latitude"}, Longitude{"longitude"};

/// The transform is periodic, so a fifth of its period is left free, for the way from one pole round to the other.
std::pair<Field, Field> angles(Field latitude, Field longitude) {
  constexpr double radians = std::numbers::pi / 180;
  return {cast(latitude, DType::f64) * (1.6 * radians), cast(longitude, DType::f64) * radians};
}

/// Where the samples lie, and how many of those places are not on the sphere.
std::tuple<Field, Field, Field> locate(Field latitude, Field longitude) {
  const auto [x, y] = angles(latitude, longitude);
  return {x, y, sum(!((abs(cast(latitude, DType::f64)) <= 90) & isfinite(y)))};
}

/// A missing value has no weight. Without their mean, the others need no help from the penalty to stay level in gaps.
std::tuple<Field, Field, Field, Field> weigh(Field given, Field valid) {
  const Field real_value = cast(given, DType::f64), is_known = valid & isfinite(real_value);
  const Field value = where(is_known, real_value, 0), count = sum(is_known);
  const Field weight = cast(is_known, DType::f64) / count, mean = sum(value) / count;
  return {weight, cast(weight * (value - mean), DType::c128), mean, count};
}

/// The squared gradient, which decides where samples do not.
Field roughness(Field modes) {
  const auto wave_number = [&](Dim dim) { return index(dim) - floor_divide(size(modes, dim), 2); };
  return modes * (pow(wave_number(X), 2) + pow(wave_number(Y), 2));
}

/// The latitudes, the longitudes, and the angles of each node of a grid of `width` columns.
std::tuple<Field, Field, Field, Field> make_grid(Field width) {
  const auto latitude = [&](Field row) { return 90 - row * (360 / width); };
  const auto longitude = [&](Field column) { return column * (360 / width) - 180; };
  const auto [x, y] = angles(latitude(floor_divide(index(Node), width)), longitude(index(Node) % width));
  return {latitude(index(Latitude)), longitude(index(Longitude)), x, y};
}

/// Weights of 1, 2, 1 along both axes.
Field smooth_map(Field nodes, Field level, Range rows, Range columns) {
  const Field node = index(Latitude) * columns.size() + index(Longitude);
  const Field around = periodic(take(real(nodes), Node, node)[rows][columns], Longitude);
  const Field along = clamp((around(Longitude - 1) + 2 * around + around(Longitude + 1)) / 4, Latitude);
  return (along(Latitude - 1) + 2 * along + along(Latitude + 1)) / 4 + level;
}

struct Settings {
  std::string path, column = "value", device = best_device().name(), output = "fitted";
  int modes = 160, longitudes = 480;
  double penalty = 1e-7;
};

void fit(const Settings& settings) {
  const Device device = settings.device;
  const vortex::File file = vortex::open(settings.path);
  const auto load = [&](const std::string& name) {
    vortex::Compressed column = file.load(name, device);
    if (column.type().kind != vortex::Kind::number)
      throw ArgumentError(
          fmt::format("column '{}' is {}, but must be integers or reals", name, column.type().describe()));
    if (name != settings.column && column.null_count() > 0)
      throw ArgumentError(fmt::format("{} rows have no {}", column.null_count(), name));
    return column;
  };
  if (settings.column == "latitude" || settings.column == "longitude")
    throw ArgumentError("the values must be another column than latitude and longitude");
  const vortex::Compressed values = load(settings.column);
  const auto [x, y, astray] = jit(locate)(load("latitude"), load("longitude"));
  const auto [weights, strengths, mean, known] = jit(weigh)(values.fill_null(0), values.valid());
  if (const auto count = astray.item<std::int64_t>(); count > 0)
    throw ArgumentError(
        fmt::format("{} rows have a latitude outside -90 to 90, or a longitude that is not finite", count));
  const auto samples = known.item<std::int64_t>();
  if (samples == 0) throw ArgumentError(fmt::format("column '{}' has no values", settings.column));

  const std::vector<std::int64_t> modes{settings.modes * 5 / 8, settings.modes};
  nufft::Plan plan(2, modes);
  plan.setpts(x, y);
  const auto penalise = jit(roughness);
  const nufft::Solution solution =
      nufft::solve(nufft::Normal(modes, {x, y}, weights), plan.execute_adjoint(strengths),
                   {.regularisation = settings.penalty,
                    .regulariser = [&](const Array& in, const Array& out) { penalise.into(out, in); },
                    .tolerance = 1e-5,
                    .max_iterations = 500});

  const Range rows = Latitude.range(0, settings.longitudes / 2 + 1), columns = Longitude.range(0, settings.longitudes);
  const Range nodes = Node.range(0, rows.size() * columns.size());
  const auto along = [&](Range range, DType dtype = DType::f64) { return empty(dtype, {range}, device); };
  const Array latitudes = along(rows), longitudes = along(columns), node_x = along(nodes), node_y = along(nodes);
  const Array fitted = along(nodes, DType::c128);
  jit(make_grid).into({latitudes, longitudes, node_x, node_y}, columns.size());
  plan.setpts(node_x, node_y);
  plan.execute(solution.x, fitted);
  const Array map = jit(smooth_map)(fitted, mean, rows, columns);

  const std::vector<io::Variable> axes{{"latitude", latitudes, {{"units", "degrees_north"}}},
                                       {"longitude", longitudes, {{"units", "degrees_east"}}}};
  io::write_netcdf(settings.output + ".nc", {{settings.column, map, {}, axes}});
  io::write_png(settings.output + ".png", map, {.title = settings.column, .coordinates = {latitudes, longitudes}});
  fmt::print("{0} samples on {1}, {2} iterations, residual {3:.1e}: {4}.nc and {4}.png\n", samples, device.name(),
             solution.iterations, solution.residual, settings.output);
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Fits scattered samples on the sphere to a grid");
  Settings settings;
  app.add_option("file", settings.path, "A Vortex file with the columns latitude and longitude, in degrees")
      ->required();
  app.add_option("column", settings.column, "The values to fit");
  app.add_option("--modes", settings.modes, "Fourier modes along the equator")->check(CLI::Range(2, 8192));
  app.add_option("--longitudes", settings.longitudes, "Points of the grid along the equator")
      ->check(CLI::Range(2, 65536));
  app.add_option("--penalty", settings.penalty, "The weight of the squared gradient")->check(CLI::NonNegativeNumber);
  app.add_option("--device", settings.device, "cpu, gpu or gpu:N");
  app.add_option("--output", settings.output, "The two files' name, without .nc and .png");
  CLI11_PARSE(app, argc, argv);
  fit(settings);
} catch (const std::exception& error) {
  (void)std::fprintf(stderr, "fit: %s\n", error.what());
  return 1;
}
