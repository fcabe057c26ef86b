// Runs the stages on one GridTools back end, in that back end's own storage.
#pragma once

#include <gridtools/stencil/global_parameter.hpp>
#include <gridtools/storage/builder.hpp>
#include <gridtools/storage/sid.hpp>

#include "peer.hpp"
#include "stages.hpp"

namespace gridtools_peer {

template <class Backend, class Storage, class T>
struct Cases {
  static constexpr int halo = 2;

  /// A const `Element` lets the GPU back ends load through the read-only cache. A negative number gives zeros.
  template <class Element = T>
  static auto field(const Problem& problem, int number = -1) {
    const auto value = [&](int i, int j, int k) {
      return T(number < 0 ? 0 : problem.input(number, i - halo, j - halo, k));
    };
    const auto typed = gridtools::storage::builder<Storage>.template type<Element>();
    return typed.halos(halo, halo, 0)
        .dimensions(problem.ni + 2 * halo, problem.nj + 2 * halo, problem.nk)
        .initializer(value)
        .build();
  }

  static auto input(const Problem& problem, int number) { return field<const T>(problem, number); }

  static auto grid(const Problem& problem) {
    const auto along = [](int n) { return gridtools::halo_descriptor(halo, halo, halo, n + halo - 1, n + 2 * halo); };
    return make_grid(along(problem.ni), along(problem.nj), Axis(problem.nk));
  }

  template <class Field>
  static Prepared prepared(const Problem& problem, Field out, std::function<void()> work,
                           std::function<void()> restore = {}) {
    return {restore, work, [out, ni = problem.ni, nj = problem.nj, nk = problem.nk](const auto& take) {
              const auto view = out->const_host_view();
              for (int j = 0; j < nj; ++j) {
                for (int k = 0; k < nk; ++k) {
                  for (int i = 0; i < ni; ++i) take(i, j, k, view(i + halo, j + halo, k));
                }
              }
            }};
  }

  static Prepared hdiff_fused(const Problem& problem) {
    const auto out = field(problem);
    return prepared(problem, out, [out, on = grid(problem), u = input(problem, 0), c = input(problem, 1)] {
      run_single_stage(Diffuse(), Backend(), on, out, u, c);
    });
  }

  static Prepared hdiff_staged(const Problem& problem) {
    const auto stages = [](auto out, auto u, auto c) {
      GT_DECLARE_TMP(T, lap);
      return execute_parallel().ij_cached(lap).stage(Laplacian(), lap, u).stage(DiffuseFromLaplacian(), out, u, lap, c);
    };
    const auto out = field(problem);
    return prepared(problem, out, [=, on = grid(problem), u = input(problem, 0), c = input(problem, 1)] {
      run(stages, Backend(), on, out, u, c);
    });
  }

  static Prepared vadv(const Problem& problem) {
    const auto stages = [](auto us, auto up, auto t, auto s, auto w, auto r) {
      GT_DECLARE_TMP(T, factor, partial, x);
      return multi_pass(
          execute_forward()
              .k_cached(cache_io_policy::flush(), factor, partial)
              .k_cached(cache_io_policy::fill(), us)
              .stage(Eliminate<AdvectionSystem>(), factor, partial, us, up, t, s, w, r),
          execute_backward().k_cached(x).stage(Substitute<UpdateTendency>(), factor, partial, x, s, up, r));
    };
    const auto on = grid(problem);
    const auto s = field(problem, 3);
    return prepared(
        problem, s,
        [=, us = field(problem, 0), up = input(problem, 1), t = input(problem, 2), w = input(problem, 4),
         r = global_parameter(T(problem.vadv_rate))] { run(stages, Backend(), on, us, up, t, s, w, r); },
        [=, original = input(problem, 3)] { run_single_stage(Copy(), Backend(), on, s, original); });
  }

  static Prepared tridiagonal(const Problem& problem) {
    const auto stages = [](auto a, auto b, auto c, auto d, auto x) {
      GT_DECLARE_TMP(T, factor, partial);
      return multi_pass(execute_forward()
                            .k_cached(cache_io_policy::flush(), factor, partial)
                            .stage(Eliminate<GivenSystem>(), factor, partial, a, b, c, d),
                        execute_backward()
                            .k_cached(cache_io_policy::flush(), x)
                            .stage(Substitute<KeepSolution>(), factor, partial, x));
    };
    const auto out = field(problem);
    return prepared(problem, out,
                    [=, on = grid(problem), a = input(problem, 0), b = input(problem, 1), c = input(problem, 2),
                     d = input(problem, 3)] { run(stages, Backend(), on, a, b, c, d, out); });
  }
};

#define GRIDTOOLS_VARIANT(workload, name, Backend, Storage, function)             \
  Variant {                                                                       \
    workload, "GridTools " name, [](const Problem& problem) {                     \
      return problem.is_f32 ? Cases<Backend, Storage, float>::function(problem)   \
                            : Cases<Backend, Storage, double>::function(problem); \
    }                                                                             \
  }

}  // namespace gridtools_peer
