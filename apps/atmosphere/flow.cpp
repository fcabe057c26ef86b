#include "flow.hpp"

#include "disturbance.hpp"

namespace squall::atmosphere {
namespace {

using column::Grid;

/// What `carrier` takes of `x` from the index before each along `dim`. It is of fifth order, and leans upwind.
Field upwind_flux(const Field& carrier, const Field& x, Dim dim) {
  const auto sum = [&](int reach) { return x(dim + (reach - 1)) + x(dim - reach); };
  const auto jump = [&](int reach) { return x(dim + (reach - 1)) - x(dim - reach); };
  return (carrier * (37 * sum(1) - 8 * sum(2) + sum(3)) - abs(carrier) * (10 * jump(1) - 5 * jump(2) + jump(3))) *
         (1.0 / 60);
}

/// The operators along x, and what lies beyond the domain.
class Plane {
 public:
  explicit Plane(const Setup& setup)
      : columns_(setup.columns), per_dx_(1 / setup.dx), is_periodic_(setup.problem.is_periodic) {}

  Field inside(const Field& x) const { return x[X.range(0, columns_)]; }
  Field beyond_centres(const Field& x) const {
    return is_periodic_ ? periodic(inside(x), X) : mirror(inside(x), X, About::face);
  }
  /// For what is normal to the walls.
  Field beyond_faces(const Field& x) const {
    const Field repeated = periodic(inside(x), X);
    return is_periodic_ ? repeated : mirror(repeated[X.range(0, columns_ + 1)], X, About::cell, Parity::odd);
  }

  // A cell and the face to its left have one index, as have a face and the cell to its left in a flux of u.
  static Field left_mean(const Field& x) { return 0.5 * (x + x(X - 1)); }
  Field gradient(const Field& x) const { return (x - x(X - 1)) * per_dx_; }
  Field divergence(const Field& flux) const { return inside((flux(X + 1) - flux) * per_dx_); }

 private:
  std::int64_t columns_;
  double per_dx_;
  bool is_periodic_;
};

/// The explicit terms.
class Transport {
 public:
  Transport(const State& state, const State& background, const Grid& grid, const Plane& plane)
      : background_(background),
        grid_(grid),
        plane_(plane),
        air_(centre_wind(state), background, grid),
        rho_(background.at("rho") + state.at("rho")),
        u_(plane.beyond_faces(state.at("u"))),
        w_(state.at("w")),
        rho_at_u_(Plane::left_mean(plane.beyond_centres(rho_))),
        rho_at_w_(face_density(rho_, grid)),
        along_(rho_at_u_ * (background.at("u") + u_)),
        upward_(rho_at_w_ * w_) {}

  /// All advection but that of the background by w, and the horizontal pressure gradient.
  State inviscid() const {
    const Field& enthalpy = air_.enthalpy;
    const Field rising = upward_ - background_.at("mass_flux") * w_;
    const Field spreading = plane_.divergence(along_);
    const Field heating = plane_.divergence(upwind_flux(along_, plane_.beyond_centres(enthalpy), X)) +
                          grid_.divergence(upwind_flux(upward_, mirror(enthalpy, Z, About::face), Z) +
                                           rising * grid_.to_faces(background_.at("enthalpy")));
    const Field push = plane_.gradient(plane_.beyond_centres(air_.pressure));
    return {{"rho", -(spreading + grid_.divergence(rising))},
            {"energy", -(heating + spreading * background_.at("enthalpy"))},
            {"u", plane_.inside(-(advection_of_u() + push) / rho_at_u_)},
            {"w", -advection_of_w() / rho_at_w_}};
  }

  /// Diffuses the winds and the potential temperature. The motion that is lost turns into heat.
  void add_viscosity(State& tendency, double viscosity) const {
    const Field u = plane_.inside(u_);
    tendency.at("u") += viscosity * (plane_.divergence(plane_.gradient(u_)) + grid_.divergence(grid_.gradient(u)));
    tendency.at("w") += viscosity * (plane_.divergence(plane_.gradient(plane_.beyond_centres(w_))) +
                                     grid_.gradient(grid_.divergence(w_)));
    const Field theta = background_.at("theta") + air_.theta, capacity = c_pd * (background_.at("exner") + air_.exner);
    const Field sideways =
        Plane::left_mean(plane_.beyond_centres(capacity)) * plane_.gradient(plane_.beyond_centres(theta)) +
        plane_.gradient(plane_.beyond_centres(air_.kinetic));
    const Field vertical = grid_.to_faces(capacity) * grid_.gradient(theta) + grid_.gradient(air_.kinetic);
    tendency.at("energy") +=
        viscosity * (plane_.divergence(rho_at_u_ * sideways) + grid_.divergence(rho_at_w_ * vertical));
  }

 private:
  // For a wind v and a mass flux m, these are div(m v) - v div(m), on the cell around v.

  Field advection_of_u() const {
    const Field u = plane_.inside(u_);
    const Field along = Plane::left_mean(along_),
                upward = plane_.inside(Plane::left_mean(plane_.beyond_centres(upward_)));
    return plane_.divergence(upwind_flux(along, u_, X)) +
           grid_.divergence(upwind_flux(upward, mirror(u, Z, About::face), Z)) -
           u * (plane_.divergence(along) + grid_.divergence(upward));
  }

  Field advection_of_w() const {
    const Field along = grid_.to_faces(along_), upward = grid_.to_centres(upward_);
    const Field above = mirror(w_, Z, About::cell, Parity::odd)(Z + 1);
    return plane_.divergence(upwind_flux(along, plane_.beyond_centres(w_), X)) +
           grid_.gradient(upwind_flux(upward, above, Z)) - w_ * (plane_.divergence(along) + grid_.gradient(upward));
  }

  const State& background_;
  const Grid& grid_;
  const Plane& plane_;
  Disturbance air_;
  /// Of these, only `u_` is a departure. The background wind is uniform, and 0 between walls.
  Field rho_, u_, w_, rho_at_u_, rho_at_w_;
  /// The mass fluxes.
  Field along_, upward_;
};

}  // namespace

State step_flow(const State& state, const State& background, const Field& dt, const Setup& setup) {
  const Grid grid(background.at("faces"), Z);
  const Plane plane(setup);
  const auto transport = [&](const State& at) {
    const Transport terms(at, background, grid, plane);
    State tendency = terms.inviscid();
    if (setup.problem.viscosity > 0) terms.add_viscosity(tendency, setup.problem.viscosity);
    return tendency;
  };
  // Vertical sound and buoyancy. With only the background carried here, the exact Jacobian leaves one tridiagonal
  // system, and one Newton iteration keeps the scheme's order.
  const auto waves = [&](const State& at) {
    return State{{"rho", -grid.divergence(background.at("mass_flux") * at.at("w"))},
                 {"energy", -grid.divergence(background.at("energy_flux") * at.at("w"))},
                 {"w", Disturbance(centre_wind(at), background, grid).vertical_force}};
  };
  return column::imex_step(transport, waves, state, dt, Z,
                           {.newton = {.solver = column::arrowhead({"rho", "energy", "u"})}});
}

}  // namespace squall::atmosphere
