// Flux-limited fourth-order diffusion of a NetCDF field, written as NetCDF and PNG.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <cmath>
#include <numbers>
#include <regex>
#include <squall/io/netcdf.hpp>
#include <squall/io/plot.hpp>
#include <squall/squall.hpp>
#include <sstream>

namespace {

using namespace squall;

struct Options {
  std::string file, variable, output, device;
  int steps = 10;
  double coefficient = 0.025;
};

struct Plane {
  Dim x, y;
  bool wraps = false;
};

/// One step. Only what flows downhill is kept, so nothing crosses an edge, where a kept flux would grow without bound.
/// Nor does anything flow to or from a missing value, so land stays land.
Field diffuse(Field u, Field c, const Plane& plane) {
  const Dim x = plane.x, y = plane.y;
  u = clamp(plane.wraps ? periodic(u, x) : clamp(u, x), y);
  const auto at = [&](Shift shift) { return where(isfinite(u(shift)), u(shift), u); };
  const Field lap = 4 * u - (at(x + 1) + at(x - 1) + at(y + 1) + at(y - 1));
  const auto limited_flux = [&](Dim d) {
    const Field flux = lap(d + 1) - lap;
    return where(isfinite(flux) & (flux * (u(d + 1) - u) < 0), flux, 0);
  };
  const Field fx = limited_flux(x), fy = limited_flux(y);
  return u - c * (fx - fx(x - 1) + fy - fy(y - 1));
}

Array to_f64(const Array& array) {
  return array.dtype() == DType::f64 ? array : jit("to_f64", [](Field f) { return cast<double>(f); })(array);
}

/// The dimension whose name, or whose coordinate's description, matches the pattern.
std::optional<Dim> find_dim(const io::Variable& field, const char* pattern) {
  const std::regex wanted(pattern, std::regex::icase);
  for (const Range& range : field.values.ranges()) {
    const io::Variable* coordinate = field.coordinate(range.dim);
    if (std::regex_match(std::string(range.dim.name()), wanted)) return range.dim;
    for (const char* attribute : {"units", "standard_name", "axis"}) {
      if (coordinate != nullptr && std::regex_match(coordinate->text(attribute), wanted)) return range.dim;
    }
  }
  return std::nullopt;
}

bool circles_the_globe(const io::Variable* longitude) {
  if (longitude == nullptr || longitude->values.size() < 2) return false;
  const std::vector<double> degrees = to_f64(longitude->values).to_vector<double>();
  const double step = std::abs(std::remainder(degrees[1] - degrees[0], 360));
  const double gap = std::abs(std::remainder(degrees.front() - degrees.back(), 360));
  return std::abs(gap - step) < step / 4 && step * static_cast<double>(degrees.size()) > 270;
}

/// The horizontal dimensions: those that the file marks so, or else the last two.
Plane find_plane(const io::Variable& field) {
  if (!field.text("mesh").empty() || field.text("CDI_grid_type") == "unstructured" ||
      find_dim(field, "n(cells|edges|vertices|col)")) {
    throw ArgumentError(fmt::format("'{}' lies on an unstructured mesh, but smooth needs a grid", field.name));
  }
  if (field.values.rank() < 2 || field.values.size() == 0) {
    throw ArgumentError(fmt::format("smooth needs a field with two dimensions or more, but '{}' has {} and {} values",
                                    field.name, field.values.rank(), field.values.size()));
  }
  const std::optional<Dim> longitude = find_dim(field, "lon|longitude|degrees?_?e(ast)?");
  const std::optional<Dim> x = longitude ? longitude : find_dim(field, "x"),
                           y = find_dim(field, "lat|latitude|degrees?_?n(orth)?|y");
  const auto last = field.values.ranges().last(2);
  Plane plane = x && y && x != y ? Plane{*x, *y} : Plane{last[1].dim, last[0].dim};
  plane.wraps = plane.x == longitude && circles_the_globe(field.coordinate(plane.x));
  return plane;
}

/// Waves with grid-scale noise on them.
io::Variable generate_field() {
  const Dim lat{"latitude"}, lon{"longitude"};
  const Range rows = lat.range(0, 241), columns = lon.range(0, 480);
  const auto [north, east, values] = jit("generate", [&] {
    const Field y = 0.75 * index(lat)[rows] - 90, x = 0.75 * index(lon)[columns] - 180;
    const Field phi = y * (std::numbers::pi / 180), lambda = x * (std::numbers::pi / 180);
    const Field noise = sin(x * 7919 + y * y * 613) * 1e4 % 1 - 0.5;
    return std::tuple{y, x, 250 + 50 * cos(phi) + 12 * pow(sin(2 * phi), 2) * sin(5 * lambda + 6 * phi) + 8 * noise};
  })();
  return {"temperature",
          values,
          {{"units", "K"}, {"long_name", "Generated temperature"}},
          {{"latitude", north, {{"units", "degrees_north"}}}, {"longitude", east, {{"units", "degrees_east"}}}}};
}

/// The variable that was asked for, or else the first of the largest.
io::Variable read_field(const Options& options) {
  if (!options.variable.empty()) return io::read_netcdf(options.file, options.variable);
  const std::vector<io::Listing> listed = io::list_netcdf(options.file);
  if (listed.empty()) throw FileError(options.file + " has no numeric variable");
  const auto size_of = [](const io::Listing& variable) {
    double size = 1;
    for (const Range& range : variable.ranges) size *= static_cast<double>(range.size());
    return std::pair(size, variable.ranges.size());
  };
  return io::read_netcdf(options.file, std::ranges::max_element(listed, {}, size_of)->name);
}

/// Reads the variables that a variable's attributes name, and drops an attribute if they cannot be read.
void read_companions(const std::string& file, io::Variable& variable, std::vector<io::Variable>& companions) {
  for (io::Variable& coordinate : variable.coordinates) read_companions(file, coordinate, companions);
  for (const char* attribute : {"coordinates", "bounds", "grid_mapping"}) {
    std::istringstream names(variable.text(attribute));
    try {
      for (std::string name; names >> name;) {
        if (name == variable.name || std::ranges::count(companions, name, &io::Variable::name) > 0) continue;
        if (variable.coordinate(Dim(name)) == nullptr) companions.push_back(io::read_netcdf(file, name));
      }
    } catch (const FileError&) {
      variable.attributes.erase(attribute);
    }
  }
}

double rms_change(const Array& before, const Array& after) {
  const std::vector<double> a = before.to_vector<double>(), b = after.to_vector<double>();
  double sum = 0, count = 0;
  for (std::size_t n = 0; n < a.size(); ++n) {
    if (!std::isfinite(a[n])) continue;
    sum += (a[n] - b[n]) * (a[n] - b[n]);
    ++count;
  }
  return std::sqrt(sum / std::max(count, 1.0));
}

void plot_first_plane(const std::string& path, const io::Variable& field, const Plane& plane) {
  io::Plot plot{.title = (field.text("long_name").empty() ? field.name : field.text("long_name")) + ", smoothed",
                .units = field.text("units")};
  Array view = field.values;
  std::vector<Dim> order;
  for (const Range& range : field.values.ranges()) {
    const io::Variable* coordinate = field.coordinate(range.dim);
    if (coordinate != nullptr) plot.coordinates.push_back(coordinate->values);
    if (range.dim == plane.x || range.dim == plane.y) continue;
    view = view[range.dim.range(0, 1)];
    order.push_back(range.dim);
    plot.title += fmt::format(", {} {:g}", range.dim.name(),
                              coordinate != nullptr ? to_f64(coordinate->values).at<double>({0}) : 0);
  }
  order.insert(order.end(), {plane.y, plane.x});
  io::write_png(path, view.transposed(order), plot);
}

void smooth(const Options& options) {
  const Device device = options.device.empty() ? best_device() : Device(options.device);
  io::Variable field = options.file.empty() ? generate_field() : read_field(options);
  const std::string output = options.output.empty() ? field.name + "_smoothed" : options.output;
  if (std::error_code absent; std::filesystem::equivalent(options.file, output + ".nc", absent)) {
    throw ArgumentError(fmt::format("the result would replace the input {}; choose another --output", options.file));
  }
  const Plane plane = find_plane(field);
  const Array original = to_f64(field.values.to(device));

  const auto step = jit("diffuse", {"u", "c"}, [&](Field u, Field c) { return diffuse(u, c, plane); });
  const Explanation explanation = step.explain(original, options.coefficient);
  const auto start = std::chrono::steady_clock::now();
  Array u = original;
  for (int n = 0; n < options.steps; ++n) u = step(u, options.coefficient);
  current_stream(device).synchronize();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;

  field.values = u.to("cpu");
  field.attributes.erase("actual_range");
  std::vector<io::Variable> variables;
  read_companions(options.file, field, variables);
  variables.insert(variables.begin(), field);
  io::write_netcdf(output + ".nc", variables);
  plot_first_plane(output + ".png", field, plane);
  std::cout
      << explanation
      << fmt::format(
             "{}: {} steps along {} ({}) and {} took {:.2f} ms; the root mean square change is {:.4g}\nwrote {}.nc "
             "and {}.png\n",
             field.name, options.steps, plane.x.name(), plane.wraps ? "periodic" : "not periodic", plane.y.name(),
             time.count(), rms_change(original, u), output, output);
}

}  // namespace

int main(int argc, char** argv) try {
  Options options;
  CLI::App app("Flux-limited diffusion of a NetCDF field, or of a generated one if no file is given");
  app.add_option("file", options.file, "A NetCDF file");
  app.add_option("variable", options.variable, "The variable to smooth; by default the largest");
  app.add_option("--steps", options.steps, "The number of steps")->check(CLI::NonNegativeNumber)->capture_default_str();
  app.add_option("--coefficient", options.coefficient, "The strength of a step, up to the stable limit of 1/32")
      ->check(CLI::Range(0.0, 1.0 / 32))
      ->capture_default_str();
  app.add_option("--device", options.device, "cpu, gpu or gpu:N; by default the best there is");
  app.add_option("--output", options.output, "The results' path without .nc and .png; by default VARIABLE_smoothed");
  CLI11_PARSE(app, argc, argv);
  smooth(options);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "smooth: " << error.what() << '\n';
  return 1;
}
