#include "squall/mesh/mesh.hpp"

namespace squall::mesh {

Mesh Mesh::to(Device device) const {
  Mesh moved = *this;
  const auto move = [&]<class Part>(const char*, Part& part) {
    if constexpr (std::is_same_v<Part, Array>) part = part.to(device);
  };
  detail::for_each_mesh_part(move, moved);
  return moved;
}

}  // namespace squall::mesh
