#include "squall/distributed/partition.hpp"

#include "distributed/letters.hpp"
#include "distributed/metis.hpp"
#include "graph/neighbours.hpp"
#include "squall/core/error.hpp"
#include "squall/distributed/arrays.hpp"
#include "squall/runtime/arrays.hpp"

namespace squall::distributed {
namespace {

/// One rank partitions, since ranks on other machines might get other parts. If it fails, all do.
std::vector<std::int32_t> owners_of_cells(const Communicator& communicator, const mesh::Mesh& mesh) {
  Letter letter;
  std::exception_ptr failure;
  if (communicator.rank() == 0) {
    try {
      const std::vector<std::int32_t> owners = partition_by_metis(mesh.c2c, communicator.size());
      letter.write(std::string_view());
      letter.words.insert(letter.words.end(), owners.begin(), owners.end());
    } catch (const std::exception& error) {
      letter.write(error.what());
      failure = std::current_exception();
    }
  }
  letter = broadcast(transport_of(communicator), letter, 0);
  if (failure) std::rethrow_exception(failure);
  if (const std::string fault = letter.text(); !fault.empty()) throw Error("on rank 0: " + fault);
  return {letter.words.begin() + 1, letter.words.end()};
}

/// Elements take turns among their cells, so that no rank gets all of a border.
Array owners_by_cells(const Connectivity& to_cells, const std::vector<std::int32_t>& of_cells) {
  const Array table = to_cells.table();
  const Range rows = table.range(to_cells.from);
  const std::int32_t* entries = table.data<const std::int32_t>();
  const std::int64_t slots = table.range(to_cells.slot).size(), pitch = table.stride(to_cells.slot);
  std::vector<std::int32_t> owners(rows.size());
  for (std::int64_t row = 0; row < rows.size(); ++row) {
    for (std::int64_t turn = 0; turn < slots; ++turn) {
      const std::int32_t cell = entries[(row + turn) % slots * pitch + row];
      if (cell < 0) continue;
      owners[row] = of_cells[cell];
      break;
    }
  }
  return asarray(std::move(owners), {rows});
}

}  // namespace

Partition partition(const Communicator& communicator, const mesh::Mesh& mesh) {
  if (mesh.num_cells <= 0) throw ArgumentError("partition: the mesh has no cells");
  if (is_distributed(mesh.cell_area)) throw ArgumentError("partition: the mesh is distributed already");
  Letter tables;
  for (const Connectivity* table : {&mesh.c2v, &mesh.c2e})
    tables.write(static_cast<std::int64_t>(graph::ConnectivityAccess::neighbours(*table)->hash()));
  require_agreement(transport_of(communicator), tables, "mesh to partition");

  const std::vector<std::int32_t> of_cells = owners_of_cells(communicator, mesh);
  Partition result{Decomposition::from_owners(communicator,
                                              {owners_by_cells(mesh.v2c, of_cells), owners_by_cells(mesh.e2c, of_cells),
                                               asarray(of_cells, {mesh::Cell.range(0, mesh.num_cells)})}),
                   mesh};
  const auto spread = [&]<class Part>(const char*, Part& part) {
    if constexpr (std::is_same_v<Part, Array>) part = distribute(part, result.decomposition);
  };
  detail::for_each_mesh_part(spread, result.mesh);
  return result;
}

}  // namespace squall::distributed
