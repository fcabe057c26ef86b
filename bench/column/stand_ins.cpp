#include "column/stand_ins.hpp"

#include <algorithm>
#include <memory>

namespace squall::bench {
namespace {

using column::Band;
using column::BlockMatrix;
using column::Names;
using column::State;

/// Both winds diffuse alike, so they share a block.
std::string block_name(const std::string& row, const std::string& column) {
  return row == "v" && column == "v" ? "u,u" : row + "," + column;
}

std::string diagonal_name(const std::string& block, int offset) { return block + "," + std::to_string(offset); }

/// The diagonals, but for those of blocks that are -1.
State assemble(const State& state, const State& given, Field tau) {
  const BlockMatrix matrix =
      approximate_matrix(state, column::Grid(given.at("heights"), K), coefficients_of(given), tau);
  State stored;
  for (const auto& [block, band] : matrix.blocks()) {
    for (const auto& [offset, entries] : band.diagonals()) {
      if (entries.has(I)) stored[diagonal_name(block_name(block.row, block.column), offset)] = band[offset];
    }
  }
  return stored;
}

Band stored_band(const State& stored, const std::string& block, const Field& rows, const Field& columns) {
  Band::Diagonals diagonals;
  for (const int offset : {-1, 0, 1}) {
    if (stored.contains(diagonal_name(block, offset))) diagonals[offset] = stored.at(diagonal_name(block, offset));
  }
  return {K, rows, columns, diagonals};
}

BlockMatrix stored_matrix(const State& stored, const State& variables) {
  BlockMatrix matrix(variables, K);
  for (const auto& [row, rows] : variables) {
    matrix.set(row, row, -1);
    for (const auto& [column, columns] : variables) {
      const Band band = stored_band(stored, block_name(row, column), rows, columns);
      if (band.width() > 0) matrix.set(row, column, band);
    }
  }
  return matrix;
}

/// Dense arrays for what a program returns, unless the case has arrays of those names.
NamedArrays make_outputs(const ColumnWork& work, NamedArrays results, StandIn& stand_in) {
  for (auto& [name, array] : results) {
    if (work.solution.contains(name)) {
      array = work.solution.at(name);
      continue;
    }
    const Range levels = array.range(K), columns = array.range(I);
    array =
        empty(array.dtype(), work.test.has_levels_fastest ? std::vector{columns, levels} : std::vector{levels, columns},
              array.device());
    stand_in.stored_bytes += array.size() * size_of(array.dtype());
  }
  return results;
}

/// Appends a program to a stand-in's run, and returns the arrays that it writes.
NamedArrays append(StandIn& stand_in, const ColumnWork& work, const auto& program, const auto&... arguments) {
  NamedArrays outputs = make_outputs(work, program(arguments...), stand_in);
  stand_in.kernels += program.explain_into(outputs, arguments...).kernels.size();
  stand_in.run = [=, before = stand_in.run] {
    if (before) before();
    program.into(outputs, arguments...);
  };
  return outputs;
}

/// Which bands a library changes. Only those are copied for it, and only if they are needed again.
std::array<bool, 3> overwritten_bands(const BandSolver& solver, Device device) {
  constexpr std::int64_t levels = 8, columns = 32;
  const auto filled = [&](float value) {
    std::vector<float> values(levels * columns, value);
    return asarray(std::move(values), {K.range(0, levels), I.range(0, columns)}).to(device);
  };
  constexpr std::array values{1.0F, 5.0F, 2.0F};
  const Tridiagonals systems{{filled(values[0]), filled(values[1]), filled(values[2])}, filled(1)};
  fill(systems.bands[0][K.range(0, 1)], 0);
  fill(systems.bands[2][K.range(levels - 1, levels)], 0);
  const auto contents = [&](int band) { return systems.bands[band].to_vector<float>(); };
  const std::array before{contents(0), contents(1), contents(2)};
  solver(systems);
  return {contents(0) != before[0], contents(1) != before[1], contents(2) != before[2]};
}

/// By the name of x, the names of the bands.
using Requests = std::map<std::string, std::array<std::string, 3>>;

/// The solve is written once, and traced once for each stage between two rounds of the library's solves. A stage reads
/// what earlier ones kept, writes what it keeps itself, and drops the rest.
class Stage {
 public:
  Stage(int number, const State& memory, std::array<bool, 3> overwritten)
      : number_(number), memory_(memory), overwritten_(overwritten) {}

  Field keep(const std::string& name, const Field& x) {
    if (now_ == number_) outputs[name] = x;
    return now_ < number_ ? memory_.at(name) : x;
  }

  /// Has the library solve with the kept bands of `block`. The result may be used after `wait`.
  Field request(const std::string& name, const std::string& block, const Band& band, const Field& right,
                bool is_last_use) {
    std::array<std::string, 3> bands;
    for (int n = 0; n < 3; ++n) {
      const bool is_copied = overwritten_[n] && !is_last_use;
      bands[n] = diagonal_name(is_copied ? name : block, n - 1);
      if (is_copied) keep(bands[n], band[n - 1]);
    }
    if (now_ == number_) requests[name] = bands;
    return keep(name, right);
  }

  void wait() { ++now_; }

  State outputs;
  Requests requests;

 private:
  int number_, now_ = 0;
  const State& memory_;
  std::array<bool, 3> overwritten_;
};

/// The approximate arrowhead method, without the solves that would only repeat: those of the condensates and the winds.
class Sweeps {
 public:
  Sweeps(Stage& stage, const State& memory, const State& residual)
      : stage_(stage), matrix_(stored_matrix(memory, residual)), right_(residual) {}

  void run(int iterations) {
    Names known;
    for (const atmosphere::Condensate& species : atmosphere::condensates) {
      const std::string name = species.name;
      if (!right_.contains(name)) continue;
      x_[name] = stage_.keep(name, solve(matrix_.block(name, name), right_.at(name)));
      known.push_back(name);
    }
    for (const std::string row : {"rho", "water", "energy", "w"}) {
      if (!known.empty()) right_[row] = stage_.keep(row + " reduced", defect(row, known));
    }
    for (const std::string wind : {"u", "v"}) x_[wind] = solve_block(wind, wind, right_.at(wind), wind == "v");

    for (int pass = 0; pass < iterations; ++pass) {
      solve_scalars(" " + std::to_string(pass));
      correct_w(pass, iterations);
    }
    solve_scalars("");
  }

 private:
  Field defect(const std::string& row, const Names& columns) const {
    Field left = right_.at(row);
    for (const std::string& column : columns) {
      if (x_.contains(column) && matrix_.blocks().contains({row, column}))
        left -= matrix_.block(row, column)(x_.at(column));
    }
    return left;
  }

  Field solve_block(const std::string& name, const std::string& row, const Field& right, bool is_last_use) {
    const Band band = matrix_.block(row, row);
    if (band.width() == 3) return stage_.request(name, block_name(row, row), band, right, is_last_use);
    // Only results are kept: the block is -1, so a reader does better to compute this again.
    return name == row ? stage_.keep(name, -right) : -right;
  }

  /// The last pass has no suffix, and so writes the case's arrays.
  void solve_scalars(const std::string& suffix) {
    for (const std::string row : {"rho", "water", "energy"}) {
      if (!right_.contains(row)) continue;
      const Names columns = row == "energy" ? Names{"water", "w"} : Names{"w"};
      x_[row] = solve_block(row + suffix, row, defect(row, columns), suffix.empty());
      if (matrix_.block(row, row).width() == 3) stage_.wait();
    }
  }

  void correct_w(int pass, int iterations) {
    const bool is_last = pass + 1 == iterations;
    if (pass == 0) {
      for (const std::string scalar : {"rho", "water", "energy"}) {
        if (right_.contains(scalar))
          schur_ =
              schur_ - matrix_.block("w", scalar) * (1 / matrix_.block(scalar, scalar)[0]) * matrix_.block(scalar, "w");
      }
      for (const int offset : {-1, 0, 1}) stage_.keep(diagonal_name("schur", offset), schur_[offset]);
      right_["w"] = defect("w", {"u", "v"});
      if (!is_last) right_["w"] = stage_.keep("w without winds", right_["w"]);
    }
    const std::string name = iterations == 1 ? "w" : "w step " + std::to_string(pass);
    const Field step = stage_.request(name, "schur", schur_, defect("w", {"rho", "water", "energy", "w"}), is_last);
    stage_.wait();
    x_["w"] = pass == 0 ? step : stage_.keep(is_last ? "w" : "w " + std::to_string(pass), x_["w"] + step);
  }

  Stage& stage_;
  BlockMatrix matrix_;
  State right_, x_;
  Band schur_ = matrix_.block("w", "w");
};

}  // namespace

StandIn with_stored_blocks(const ColumnWork& work) {
  StandIn stand_in;
  const NamedArrays blocks = append(stand_in, work, jit("assemble", assemble), work.state, work.given, implicit_step);
  const auto from_blocks = [test = work.test](const State& residual, const State& stored, const State& given) {
    return solve(stored_matrix(stored, residual), residual,
                 approximate_solver(residual, coefficients_of(given), test.iterations()));
  };
  append(stand_in, work, jit("solve_stored", from_blocks), work.residual, blocks, work.given);
  return stand_in;
}

StandIn with_library(const ColumnWork& work, const BandSolver& solver) {
  const std::array<bool, 3> overwritten = overwritten_bands(solver, work.solution.at("w").device());
  StandIn stand_in;
  NamedArrays memory = append(stand_in, work, jit("assemble", assemble), work.state, work.given, implicit_step);
  std::vector<Tridiagonals> all_systems;
  const auto is_done = [&] {
    return std::ranges::all_of(work.solution, [&](const auto& result) { return memory.contains(result.first); });
  };
  for (int number = 0; !is_done(); ++number) {
    const auto requests = std::make_shared<Requests>();
    const auto between = [=, iterations = work.test.iterations()](const State& residual, const State& kept) {
      Stage stage(number, kept, overwritten);
      Sweeps(stage, kept, residual).run(iterations);
      *requests = stage.requests;
      return stage.outputs;
    };
    memory.merge(append(stand_in, work, jit("between_solves", between), work.residual, memory));
    for (const auto& [x, bands] : *requests) {
      const Tridiagonals systems{{memory.at(bands[0]), memory.at(bands[1]), memory.at(bands[2])}, memory.at(x)};
      stand_in.run = [=, before = stand_in.run] { before(), solver(systems); };
      all_systems.push_back(systems);
    }
  }
  stand_in.library_calls = all_systems.size();
  stand_in.run_library = [=] { std::ranges::for_each(all_systems, solver); };
  return stand_in;
}

}  // namespace squall::bench
