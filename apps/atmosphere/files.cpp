#include "files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>

#include "squall/io/netcdf.hpp"
#include "squall/io/plot.hpp"

namespace squall::atmosphere {
namespace {

namespace fs = std::filesystem;

struct Description {
  const char *name, *name_in_file, *units, *long_name;
};

constexpr std::array<Description, 13> descriptions{{
    {"theta", "theta_prime", "K", "potential temperature less that of the background"},
    {"u", "u", "m s-1", "horizontal wind"},
    {"w", "w", "m s-1", "vertical wind"},
    {"rho", "rho", "kg m-3", "density"},
    {"energy", "energy", "J m-3", "total energy"},
    {"pressure", "pressure", "Pa", "pressure"},
    {"temperature", "temperature", "K", "temperature"},
    {"water", "water", "kg m-3", "vapour and all condensates"},
    {"liquid", "liquid", "kg m-3", "cloud liquid"},
    {"ice", "ice", "kg m-3", "cloud ice"},
    {"rain", "rain", "kg m-3", "rain"},
    {"snow", "snow", "kg m-3", "snow"},
    {fallen, fallen, "kg m-2", "water that has reached the ground"},
}};

io::Variable axis(const std::string& name, std::vector<double> values, const char* units) {
  const Range range = Dim(name).range(0, std::ssize(values));
  return {name, asarray(std::move(values), {range}), {{"units", units}}};
}

/// `values` has the last of the axes fastest.
io::Variable on_axes(const Description& what, std::vector<double> values, const std::vector<io::Variable>& axes) {
  std::vector<Range> ranges;
  ranges.reserve(axes.size());
  for (const io::Variable& along : axes) ranges.push_back(along.values.ranges().front());
  return {what.name_in_file,
          asarray(std::move(values), ranges),
          {{"units", what.units}, {"long_name", what.long_name}},
          axes};
}

struct Axes {
  io::Variable x, x_face, z, z_face;
};

Axes axes_of(const Setup& setup, const Run& run) {
  const std::vector<double> faces = run.last.at("faces").to_vector<double>();
  std::vector<double> x, x_face, z;
  for (std::int64_t column = 0; column < setup.columns; ++column) {
    x_face.push_back(static_cast<double>(column) * setup.dx);
    x.push_back(x_face.back() + setup.dx / 2);
  }
  for (std::int64_t level = 0; level < setup.levels; ++level) z.push_back((faces[level] + faces[level + 1]) / 2);
  return {axis("x", x, "m"), axis("x_face", x_face, "m"), axis("z", z, "m"), axis("z_face", faces, "m")};
}

/// The first is the one to draw.
std::vector<io::Variable> variables_of(const Setup& setup, const Run& run) {
  const Axes axes = axes_of(setup, run);
  std::vector<io::Variable> variables;
  if (!run.times.empty()) {
    variables.push_back(on_axes({"", "precipitation", "kg m-3", "rain and snow"}, run.precipitation,
                                {axis("time", run.times, "s"), axes.z}));
  }
  for (const Description& what : descriptions) {
    const auto found = run.last.find(what.name);
    if (found == run.last.end()) continue;
    const auto& [name, values] = *found;
    std::vector<io::Variable> along{name == "u" ? axes.x_face : axes.x};
    if (values.has(Z)) along.insert(along.begin(), name == "w" ? axes.z_face : axes.z);
    variables.push_back(on_axes(what, values.to_vector<double>(), along));
    variables.back().attributes.emplace("time_s", std::vector{setup.end_time});
  }
  return variables;
}

void draw(const fs::path& path, const Setup& setup, const io::Variable& field) {
  const bool is_history = !field.values.has(X);
  io::Plot plot{.title = is_history ? setup.problem.title + ": rain and snow"
                                    : fmt::format("{}: theta' after {:g} s", setup.problem.title, setup.end_time),
                .units = field.text("units")};
  for (const io::Variable& along : field.coordinates) plot.coordinates.push_back(along.values);
  io::write_png(path, field.values.transposed({Z, is_history ? Dim("time") : X}), plot);
}

}  // namespace

void prepare_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error && access(folder.c_str(), W_OK | X_OK) != 0) error.assign(errno, std::generic_category());
  if (error) throw FileError(fmt::format("cannot write to the folder '{}': {}", folder.string(), error.message()));
}

std::vector<fs::path> write_files(const fs::path& folder, const Setup& setup, const Run& run) {
  const fs::path data = folder / (setup.problem.name + ".nc"), picture = folder / (setup.problem.name + ".png");
  const std::vector<io::Variable> variables = variables_of(setup, run);
  io::write_netcdf(data, variables);
  draw(picture, setup, variables.front());
  return {data, picture};
}

}  // namespace squall::atmosphere
