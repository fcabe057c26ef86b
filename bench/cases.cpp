// The cases on grids: which programs run on which sizes and layouts.
#include <algorithm>

#include "workload.hpp"

namespace squall::bench {

std::vector<Case> all_cases() {
  std::vector<Case> cases;
  const auto add = [&](const std::string& group, const std::string& name, const std::string& variant, Grid grid,
                       const std::string& choices = "") {
    const Workload& workload = *std::ranges::find(workloads(), name, &Workload::name);
    const std::string prefix = group + name + variant + "/";
    for (const DType dtype : {DType::f32, DType::f64}) {
      cases.push_back({prefix + std::string(name_of(dtype)), &workload, grid, dtype, choices});
    }
  };
  // All grids have the points of the first, or nearly.
  const Grid usual{1024, 1024, 80, Storage::aligned}, odd{1021, 1019, 79, Storage::dense},
      sea{10240, 8192, 1, Storage::aligned};
  const auto add_layouts = [&](const std::string& group, const std::string& name) {
    add(group, name, "", usual);
    add(group, name, "-odd", odd);
    add(group, name, "-levels-fastest", {usual.ni, usual.nj, usual.nk, Storage::levels_fastest});
    add(group, name, "-odd-levels-fastest", {odd.ni, odd.nj, odd.nk, Storage::levels_fastest});
  };
  for (const char* name : {"hdiff", "vadv", "tridiagonal"}) add_layouts("stencil/", name);
  add("stencil/", "wave", "", {512, 512, 320, Storage::aligned});
  add("stencil/", "weno5", "", usual);
  add("stencil/", "shallow-water", "", sea);
  add("stencil/", "laplacians", "", usual);

  for (const char* name : {"dot", "max", "column-sum", "transpose"}) add_layouts("primitive/", name);
  for (const char* name : {"dot", "max"}) add("primitive/", name, "-one-row", {usual.points(), 1, 1, Storage::aligned});
  add("primitive/", "exner", "", usual);

  for (const auto& [name, grid] : {std::pair{"hdiff", usual}, {"shallow-water", sea}, {"tridiagonal", usual}}) {
    add("generic/", name, "", grid, "generic=1");
    add("generic/", name, "-unshared", grid, "generic=1 share_strides=0");
  }
  add("generic/", "hdiff", "-odd", odd, "generic=1");
  add("generic/", "dot", "", usual, "generic=1");
  return cases;
}

}  // namespace squall::bench
