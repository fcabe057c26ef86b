// Random programs on random shapes, meshes, layouts and schedules must give the interpreter's bits, and write nothing
// else.
#include "core/memory.hpp"
#include "graph/op.hpp"
#include "property/random_mesh.hpp"
#include "property/random_program.hpp"

namespace squall::test {
namespace {

/// An array with any strides inside a longer run of memory.
struct View {
  std::size_t memory;
  std::vector<Range> ranges;
  std::vector<Int> strides{};
  Int offset = 0;
};

class Trial {
 public:
  Trial(std::uint64_t seed, bool has_mesh) : seed_(seed), dice_(seed * 7 + 1) {
    std::vector<Range> ranges;
    const int long_axis = dice_.between(0, 2);
    for (const Dim dim : dice_.pick<std::vector<Dim>>({{K, J, I}, {J, I, K}, {I, K, J}, {K, I}, {I, J}, {K}})) {
      const Int begin = dice_.one_in(12) ? Int{1} << 33 : dice_.between(-3, 3);
      ranges.push_back(
          dim.range(begin, begin + (std::ssize(ranges) == long_axis ? dice_.between(30, 150) : dice_.between(3, 21))));
    }
    const DType usual = dice_.one_in(3) ? DType::f64 : DType::f32;
    inputs_.push_back(allocate(usual, ranges));
    for (int more = dice_.between(1, 3); more > 0; --more) {
      std::vector<Range> some;
      for (const Range& range : ranges) {
        const std::array halo{dice_.between(0, 2), dice_.between(0, 2)};
        if (!dice_.one_in(5)) some.push_back(range.dim.range(range.begin - halo[0], range.end + halo[1]));
      }
      inputs_.push_back(allocate(
          dice_.one_in(3) ? static_cast<DType>(dice_.between(0, static_cast<int>(DType::c128))) : usual, some));
    }
    choices_ = random_choices(dice_);
    if (has_mesh) mesh_ = random_mesh(dice_, dice_.pick(ranges));
  }

  /// False if the program has a range error, or a negative literal that meets an unsigned field.
  bool choose_outputs() {
    std::vector<Array> results;
    try {
      results = run(Backend::interpreter);
    } catch (const RangeError&) {
      return false;
    } catch (const TraceError& error) {
      if (std::string_view(error.what()).find("does not fit u") == std::string_view::npos) throw;
      return false;
    }
    if (dice_.one_in(4)) return true;
    std::vector<View> outputs;
    for (const Array& result : std::span(results).subspan(memory_.size())) {
      std::vector<Range> ranges = ranges_of(result);
      for (Range& range : ranges) {
        if (range.size() > 4 && dice_.one_in(3))
          range = {range.dim, range.begin + dice_.between(0, 2), range.end - dice_.between(0, 2)};
      }
      const std::optional<View> reused = outputs.empty() && !dice_.one_in(3) ? over_first_input(result) : std::nullopt;
      outputs.push_back(reused ? *reused : allocate(result.dtype(), ranges));
    }
    outputs_ = outputs;
    return true;
  }

  /// All memory after the call, and then any new results.
  std::vector<Array> run(Backend backend) const {
    const Device device = use_backend(backend, choices_);
    std::vector<Array> memory;
    for (const Array& original : memory_) {
      memory.push_back(empty(original.dtype(), ranges_of(original), device));
      copy(memory.back(), original);
    }
    const auto borrow = [&](const View& view) {
      const DType dtype = memory[view.memory].dtype();
      const std::byte* const start = core::ArrayAccess::data(memory[view.memory]) + view.offset * size_of(dtype);
      return detail::borrow(start, dtype, false, view.ranges, {view.strides, device});
    };
    std::vector<Array> inputs, outputs;
    std::ranges::transform(inputs_, std::back_inserter(inputs), borrow);
    std::ranges::transform(outputs_, std::back_inserter(outputs), borrow);
    inputs.resize(4, inputs.front());
    const auto program =
        jit([&](Field a, Field b, Field c, Field d, Field x, Field n, const std::vector<Connectivity>& mesh) {
          return random_program(seed_, {a, x, n, b, c, d}, mesh);
        });
    if (outputs.empty()) {
      for (const Array& result : program(inputs[0], inputs[1], inputs[2], inputs[3], 0.3, 2, mesh_))
        memory.push_back(result);
    } else {
      program.into(outputs, inputs[0], inputs[1], inputs[2], inputs[3], 0.3, 2, mesh_);
    }
    return memory;
  }

 private:
  View allocate(DType dtype, const std::vector<Range>& ranges) {
    View view{memory_.size(), ranges, std::vector<Int>(ranges.size()), dice_.one_in(2) ? 0 : dice_.between(1, 5)};
    const bool is_odd = dice_.one_in(4);
    const int row_step = dice_.pick<int>({1, 2, 4, 4, 16});
    const std::size_t rotation = is_odd || dice_.one_in(6) ? dice_.between(0, 2) : 0;
    Int stride = is_odd && dice_.one_in(3) ? 2 : 1;
    for (std::size_t n = ranges.size(); n-- > 0;) {
      const std::size_t axis = (n + rotation) % ranges.size();
      const bool is_reversed = is_odd && dice_.one_in(3);
      view.strides[axis] = is_reversed ? -stride : stride;
      if (is_reversed) view.offset += stride * (ranges[axis].size() - 1);
      stride = (stride * ranges[axis].size() + row_step - 1) / row_step * row_step;
    }
    const auto seed = static_cast<int>(seed_ + memory_.size());
    const auto value = [&](Int i, Int, Int) {
      const double x = noise(i, 0, 0, seed);
      return dtype == DType::boolean ? std::round(x) : (x - 0.4) * (graph::is_integer(dtype) ? 20 : 3.1);
    };
    memory_.push_back(tabulate(dtype, {I.range(0, stride + 8)}, value));
    return view;
  }

  /// The first input's own view on the result's range, or that view moved by one element.
  std::optional<View> over_first_input(const Array& result) {
    View view = inputs_.front();
    if (result.dtype() != memory_.front().dtype() || result.ranges().size() != view.ranges.size()) return std::nullopt;
    for (std::size_t axis = 0; axis < view.ranges.size(); ++axis) {
      Range& range = view.ranges[axis];
      if (!result.has(range.dim)) return std::nullopt;
      const Range wanted = result.range(range.dim);
      if (wanted.begin >= range.end || range.begin >= wanted.end) return std::nullopt;
      view.offset += std::max<Int>(wanted.begin - range.begin, 0) * view.strides[axis];
      range = {range.dim, std::max(range.begin, wanted.begin), std::min(range.end, wanted.end)};
    }
    if (dice_.one_in(5)) ++view.offset;
    return view;
  }

  std::uint64_t seed_;
  Dice dice_;
  std::vector<Array> memory_;
  std::vector<View> inputs_, outputs_;
  std::vector<Connectivity> mesh_;
  schedule::Choices choices_;
};

void expect_interpreters_bits(int seed, Backend backend, bool has_mesh = false) {
  compare_a_valid_program(seed, [&](std::uint64_t program) {
    Trial trial(program + (has_mesh ? 50 : 0), has_mesh);
    if (!trial.choose_outputs()) return false;
    const std::vector<Array> wanted = trial.run(Backend::interpreter), got = trial.run(backend);
    EXPECT_EQ(got.size(), wanted.size());
    for (std::size_t n = 0; n < got.size(); ++n) EXPECT_TRUE(have_same_bits(got[n], wanted.at(n))) << "in array " << n;
    return true;
  });
}

using RandomProgram = testing::TestWithParam<int>;

TEST_P(RandomProgram, OnCpu) { expect_interpreters_bits(GetParam(), Backend::cpu); }

TEST_P(RandomProgram, OnGpu) {
  SQUALL_NEEDS_GPU();
  expect_interpreters_bits(GetParam(), Backend::gpu);
}

TEST_P(RandomProgram, WithMeshOnCpu) { expect_interpreters_bits(GetParam(), Backend::cpu, true); }

TEST_P(RandomProgram, WithMeshOnGpu) {
  SQUALL_NEEDS_GPU();
  expect_interpreters_bits(GetParam(), Backend::gpu, true);
}

INSTANTIATE_TEST_SUITE_P(Seed, RandomProgram, testing::Range(0, seed_count()));

}  // namespace
}  // namespace squall::test
