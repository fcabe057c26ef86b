// Reconstructs a head phantom from undersampled radial MRI with several coils, by CG-SENSE.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <numbers>
#include <squall/io/plot.hpp>
#include <squall/squall.hpp>

using namespace squall;

namespace {

const Dim X{"x"}, Y{"y"}, Coil{"coil"}, Sample{"sample"};
constexpr double pi = std::numbers::pi;

/// From -1 to 1 across the image.
Field position(const Field& like, Dim dim) { return 2.0 * index(dim) / size(like, dim) - 1; }

/// The ellipses of Shepp and Logan (1974), with Toft's contrasts (1996).
Field phantom(Field like) {
  struct Ellipse {
    double value, width, height, across, up, degrees;
  };
  Field image = 0;
  for (const Ellipse& e : {Ellipse{1, 0.69, 0.92, 0, 0, 0},
                           {-0.8, 0.6624, 0.874, 0, -0.0184, 0},
                           {-0.2, 0.11, 0.31, 0.22, 0, -18},
                           {-0.2, 0.16, 0.41, -0.22, 0, 18},
                           {0.1, 0.21, 0.25, 0, 0.35, 0},
                           {0.1, 0.046, 0.046, 0, 0.1, 0},
                           {0.1, 0.046, 0.046, 0, -0.1, 0},
                           {0.1, 0.046, 0.023, -0.08, -0.605, 0},
                           {0.1, 0.023, 0.023, 0, -0.606, 0},
                           {0.1, 0.023, 0.046, 0.06, -0.605, 0}}) {
    const Field across = position(like, Y) - e.across, up = position(like, X) - e.up;
    const double cosine = std::cos(e.degrees * pi / 180), sine = std::sin(e.degrees * pi / 180);
    const Field u = (across * cosine + up * sine) / e.width, v = (up * cosine - across * sine) / e.height;
    image += where(u * u + v * v <= 1, e.value, 0.0);
  }
  return cast(image, like.dtype());
}

/// Coils stand in a ring. Each sees what is near it best, and with a phase of its own.
Field sensitivity(Field like) {
  const Field angle = 2 * pi * index(Coil) / size(like, Coil);
  const Field across = position(like, Y) - 1.3 * cos(angle), up = position(like, X) - 1.3 * sin(angle);
  return cast(make_complex(across, up) / (across * across + up * up + 0.1), like.dtype());
}

/// Spokes a golden angle apart, and weights that undo their crowding at the centre.
std::tuple<Field, Field, Field> trajectory(Field like, Field per_spoke) {
  const Field spoke = floor(1.0 * index(Sample) / per_spoke),
              radius = pi * (2 * (1.0 * index(Sample) / per_spoke - spoke) - 1);
  const Field angle = spoke * (pi / std::numbers::phi);
  return {cast(radius * cos(angle), like.dtype()), cast(radius * sin(angle), like.dtype()),
          cast(abs(radius) + pi / (2 * per_spoke), like.dtype())};
}

void reconstruct(int side, int coils, int spokes, Device device, const std::string& output) {
  const std::vector image_ranges{X.range(0, side), Y.range(0, side)};
  const auto make = [&](DType dtype, const std::vector<Range>& ranges) { return empty(dtype, ranges, device); };
  const auto per_coil = [&] { return make(DType::c64, {Coil.range(0, coils), image_ranges[0], image_ranges[1]}); };
  const auto per_sample = [&] { return make(DType::f32, {Sample.range(0, std::int64_t{2} * side * spokes)}); };
  const Array truth = make(DType::c64, image_ranges), maps = per_coil(), views = per_coil(), blurred = per_coil();
  const Array x = per_sample(), y = per_sample(), weights = per_sample();
  jit(phantom).into(truth, truth);
  jit(sensitivity).into(maps, maps);
  jit(trajectory).into(std::tuple(x, y, weights), x, 2 * side);

  const auto multiply = jit([](Field a, Field b) { return a * b; });
  const auto combine = jit([](Field seen, Field map) { return sum(conj(map) * seen, Coil); });
  const nufft::Options options{.n_trans = coils, .eps = 1e-5, .dtype = DType::c64};
  nufft::Plan scanner(2, {side, side}, options);
  scanner.setpts(x, y);
  multiply.into(views, maps, truth);
  const Array samples = scanner.execute(views);

  const nufft::Normal normal({side, side}, {x, y}, weights, options);
  const auto sense = [&](const Array& image, const Array& out) {
    multiply.into(views, maps, image);
    normal(views, blurred);
    combine.into(out, blurred, maps);
  };
  const Array rhs = combine(scanner.execute_adjoint(multiply(samples, weights)), maps);
  const nufft::Solution solution = nufft::solve(sense, rhs, {.tolerance = 1e-4, .max_iterations = 60});

  const auto error =
      jit([](Field got, Field wanted) { return sqrt(sum(pow(abs(got - wanted), 2)) / sum(pow(abs(wanted), 2))); });
  io::write_png(output, jit([](Field z) { return abs(z); })(solution.x),
                {.title = fmt::format("{} coils, {} spokes", coils, spokes), .limits = std::pair(0.0, 0.5)});
  fmt::print("{} iterations on {}, residual {:.1e}, error {:.3f}: {}\n", solution.iterations, device.name(),
             solution.residual, error(solution.x, truth).item<float>(), output);
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Reconstructs a phantom from radial MRI with several coils");
  int side = 256, coils = 8, spokes = 128;
  std::string device = best_device().name(), output = "mri.png";
  app.add_option("--size", side, "Pixels along each side")->check(CLI::Range(8, 8192));
  app.add_option("--coils", coils)->check(CLI::Range(1, 1024));
  app.add_option("--spokes", spokes)->check(CLI::Range(1, 100'000));
  app.add_option("--device", device, "cpu, gpu or gpu:N");
  app.add_option("--output", output, "The picture to write");
  CLI11_PARSE(app, argc, argv);
  reconstruct(side, coils, spokes, device, output);
} catch (const std::exception& error) {
  (void)std::fprintf(stderr, "mri: %s\n", error.what());
  return 1;
}
