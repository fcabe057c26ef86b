// All of squall::distributed. Only this header calls MPI, so the library serves whichever MPI the application uses.
#pragma once

#include <mpi.h>

#include <string>

#include "squall/core/error.hpp"
#include "squall/distributed/arrays.hpp"
#include "squall/distributed/exchange.hpp"
#include "squall/distributed/partition.hpp"

namespace squall::detail {

class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm given) {
    if (!is_running()) throw ArgumentError("MPI is not running. Call MPI_Init first; Squall never does.");
    if (given == MPI_COMM_NULL) throw ArgumentError("the communicator is MPI_COMM_NULL");
    int is_between_groups = 0;
    check(MPI_Comm_test_inter(given, &is_between_groups));
    if (is_between_groups != 0) throw ArgumentError("the communicator is between two groups, but must be within one");
    // On a copy, no message can meet one of the application's.
    check(MPI_Comm_dup(given, &own_));
    check(MPI_Comm_set_errhandler(own_, MPI_ERRORS_RETURN));
    check(MPI_Comm_rank(own_, &rank));
    check(MPI_Comm_size(own_, &size));
    MPI_Comm node = MPI_COMM_NULL;
    check(MPI_Comm_split_type(own_, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node));
    check(MPI_Comm_rank(node, &rank_on_node));
    check(MPI_Comm_size(node, &ranks_on_node));
    check(MPI_Comm_free(&node));
    reaches_gpus = mpi_reaches_gpus(nullptr);
  }
  ~MpiTransport() override {
    if (is_running()) MPI_Comm_free(&own_);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  std::unique_ptr<Flight> post(std::span<const Message> receives, std::span<const Message> sends) override {
    require_running();
    auto flight = std::make_unique<Requests>();
    flight->all.reserve(receives.size() + sends.size());
    for (const Message& in : receives)
      check(MPI_Irecv(in.data, in.bytes, MPI_BYTE, in.rank, 0, own_, &flight->all.emplace_back()));
    for (const Message& out : sends)
      check(MPI_Isend(out.data, out.bytes, MPI_BYTE, out.rank, 0, own_, &flight->all.emplace_back()));
    return flight;
  }

  std::vector<std::int64_t> all_to_all(std::span<const std::int64_t> numbers) override {
    require_running();
    std::vector<std::int64_t> received(numbers.size());
    check(MPI_Alltoall(numbers.data(), 1, MPI_INT64_T, received.data(), 1, MPI_INT64_T, own_));
    return received;
  }

  void progress() override {
    require_running();
    int has_arrived = 0;
    // No message has this tag, and a probe that finds one may do nothing else.
    check(MPI_Iprobe(MPI_ANY_SOURCE, 1, own_, &has_arrived, MPI_STATUS_IGNORE));
  }

  void abort() override {
    if (is_running()) MPI_Abort(own_, 1);
  }

 private:
  struct Requests final : Flight {
    void wait() override {
      require_running();
      check(MPI_Waitall(static_cast<int>(all.size()), all.data(), MPI_STATUSES_IGNORE));
    }
    std::vector<MPI_Request> all;
  };

  static bool is_running() {
    int has_begun = 0, has_ended = 0;
    MPI_Initialized(&has_begun);
    MPI_Finalized(&has_ended);
    return has_begun != 0 && has_ended == 0;
  }

  static void require_running() {
    if (!is_running()) throw Error("this call needs MPI, but MPI_Finalize has been called");
  }

  static void check(int status) {
    if (status == MPI_SUCCESS) return;
    std::string text(MPI_MAX_ERROR_STRING, '\0');
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    throw Error("MPI failed: " + text.substr(0, static_cast<std::size_t>(length)));
  }

  MPI_Comm own_ = MPI_COMM_NULL;
};

}  // namespace squall::detail

namespace squall::distributed {

/// All ranks of `communicator` call this together, between MPI_Init and MPI_Finalize. The result works on a copy, so
/// the caller may free its own, and the result may outlive MPI.
inline Communicator from_mpi(MPI_Comm communicator) {
  return Communicator(std::make_shared<detail::MpiTransport>(communicator));
}

}  // namespace squall::distributed
