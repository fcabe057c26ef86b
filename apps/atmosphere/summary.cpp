#include "summary.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace squall::atmosphere {
namespace {

using apps::Json;
using apps::Report;

/// Level by level, with x fastest.
std::vector<double> values_of(const Arrays& fields, const std::string& name) {
  return fields.at(name).to_vector<double>();
}

/// The integral along z of a field times `z^power`, as a mean over the columns.
double integral(const Arrays& fields, const std::string& name, int power = 0) {
  const std::vector<double> faces = values_of(fields, "faces"), values = values_of(fields, name);
  const std::size_t columns = values.size() / (faces.size() - 1);
  // The sum must round less than the model does.
  long double total = 0;
  for (std::size_t level = 0; level + 1 < faces.size(); ++level) {
    long double row = 0;
    for (std::size_t column = 0; column < columns; ++column) row += values[level * columns + column];
    total += row * (faces[level + 1] - faces[level]) * std::pow((faces[level] + faces[level + 1]) / 2, power);
  }
  return static_cast<double>(total / columns);
}

double on_the_ground(const Arrays& fields) { return fields.contains(fallen) ? fields.at(fallen).item<double>() : 0; }

void add_line(Report& report, const std::string& label, const std::string& text) {
  report.text += fmt::format("{:<13}{}\n", label, text);
}

void add_setup(const Setup& setup, Report& report) {
  const std::string precision(name_of(setup.dtype));
  report.json.update({{"case", setup.problem.name},
                      {"device", setup.device.name()},
                      {"precision", precision},
                      {"columns", setup.columns},
                      {"levels", setup.levels},
                      {"dx_m", setup.dx},
                      {"dz_m", setup.dz},
                      {"steps", setup.steps},
                      {"dt_s", setup.dt},
                      {"time_s", setup.end_time}});
  add_line(report, "case", fmt::format("{}, in {} on {}", setup.problem.name, precision, setup.device.name()));
  add_line(report, "grid",
           fmt::format("{} by {} cells of {:g} m by {:g} m{}", setup.columns, setup.levels, setup.dx, setup.dz,
                       setup.problem.is_stretched ? " and more" : ""));
  add_line(report, "steps", fmt::format("{} of {:.4g} s, to {:g} s", setup.steps, setup.dt, setup.end_time));
}

void add_extrema(const Arrays& fields, Report& report) {
  struct Quantity {
    const char *name, *label, *suffix, *units;
  };
  for (const auto& [name, label, suffix, units] :
       {Quantity{"theta", "theta'", "k", "K"}, {"u", "u", "m_s", "m/s"}, {"w", "w", "m_s", "m/s"}}) {
    if (!fields.contains(name)) continue;
    const auto [least, greatest] = std::ranges::minmax(values_of(fields, name));
    report.json[fmt::format("min_{}_{}", name, suffix)] = least;
    report.json[fmt::format("max_{}_{}", name, suffix)] = greatest;
    add_line(report, label, fmt::format("{:.5g} to {:.5g} {}", least, greatest, units));
  }
}

/// Where the lowest level last crosses -1 K.
void add_front(const Setup& setup, const Arrays& fields, Report& report) {
  constexpr double threshold = -1;
  const std::vector<double> theta = values_of(fields, "theta");
  std::int64_t cell = setup.columns - 1;
  while (cell >= 0 && theta[cell] > threshold) --cell;
  if (cell < 0) {
    report.json["front_m"] = nullptr;
    add_line(report, "front", "none, as no cold air is on the ground");
    return;
  }
  const double share = cell + 1 < setup.columns ? (threshold - theta[cell]) / (theta[cell + 1] - theta[cell]) : 0.5;
  const double front = (static_cast<double>(cell) + 0.5 + share) * setup.dx;
  report.json["front_m"] = front;
  add_line(report, "front", fmt::format("{:.0f} m", front));
}

/// Compares theta' with its mirror image about where the wind has carried the anomaly.
void add_symmetry(const Setup& setup, const Arrays& fields, Report& report) {
  const Case& problem = setup.problem;
  const std::vector<double> theta = values_of(fields, "theta");
  const double axis = std::fmod(problem.origin + problem.wind * setup.end_time, problem.width);
  // The index of the first cell's image, one period on.
  const double image = (2 * axis + problem.width) / setup.dx - 1, share = image - std::floor(image);
  double largest = 0, difference = 0;
  for (std::int64_t n = 0; n < std::ssize(theta); ++n) {
    const std::int64_t cell = n % setup.columns, left = static_cast<std::int64_t>(image) - cell + setup.columns;
    const auto at = [&](std::int64_t other) { return theta[n - cell + other % setup.columns]; };
    largest = std::max(largest, std::abs(theta[n]));
    difference = std::max(difference, std::abs(theta[n] - std::lerp(at(left), at(left + 1), share)));
  }
  report.json.update({{"axis_m", axis}, {"asymmetry", difference / largest}});
  add_line(report, "asymmetry",
           fmt::format("{:.2g} of the largest theta', about x = {:g} m", difference / largest, axis));
}

void add_precipitation(const Run& run, Report& report) {
  for (const Condensate& species : condensates) {
    const double start = integral(run.first, species.name), end = integral(run.last, species.name);
    // What is left of a species that has fallen out is mostly rounding.
    const bool is_left = end > 1e-6 * start;
    const double height = integral(run.last, species.name, 1) / end;
    report.json[species.name] = {
        {"start_kg_m2", start}, {"end_kg_m2", end}, {"mean_height_m", is_left ? Json(height) : Json()}};
    add_line(
        report, species.name,
        fmt::format("{:.4g} kg/m2, then {:.4g}{}", start, end, is_left ? fmt::format(" around {:.0f} m", height) : ""));
  }
  report.json["fallen_kg_m2"] = on_the_ground(run.last);
  add_line(report, "fallen", fmt::format("{:.4g} kg/m2", on_the_ground(run.last)));
}

/// The change of a total, with what has fallen out, as a share of the total.
void add_drift(const Run& run, const std::string& label, const std::string& name, Report& report) {
  if (!run.first.contains(name)) return;
  const double start = integral(run.first, name);
  const double drift = (integral(run.last, name) - start + on_the_ground(run.last)) / start;
  report.json[label + "_drift"] = drift;
  add_line(report, label + " drift", fmt::format("{:.2g}", drift));
}

}  // namespace

Report summarise(const Setup& setup, const Run& run, const std::vector<std::filesystem::path>& files) {
  Report report{{{"format_version", 1}, {"kind", "run"}}, ""};
  add_setup(setup, report);
  add_extrema(run.last, report);
  switch (setup.problem.feature) {
    case Feature::none: break;
    case Feature::front: add_front(setup, run.last, report); break;
    case Feature::symmetry: add_symmetry(setup, run.last, report); break;
    case Feature::precipitation: add_precipitation(run, report); break;
  }
  add_drift(run, "mass", "rho", report);
  add_drift(run, "water", "water", report);
  add_line(report, "checksum", run.checksum);
  report.json.update({{"checksum", run.checksum},
                      {"ranks", run.ranks},
                      {"setup_wall_s", run.setup_seconds},
                      {"steps_wall_s", run.step_seconds},
                      {"files", Json::array()}});
  add_line(report, "took",
           fmt::format("{:.2f} s to set up and compile, {:.2f} s to step{}", run.setup_seconds, run.step_seconds,
                       run.ranks > 1 ? fmt::format(" on {} ranks", run.ranks) : ""));
  for (const std::filesystem::path& file : files) {
    report.json["files"].push_back(file.string());
    add_line(report, "wrote", file.string());
  }
  return report;
}

}  // namespace squall::atmosphere
