#include "squall/distributed/exchange.hpp"

#include <fmt/format.h>

#include <exception>
#include <map>

#include "core/memory.hpp"
#include "core/overlap.hpp"
#include "core/shape.hpp"
#include "distributed/halos.hpp"
#include "distributed/ownership.hpp"
#include "runtime/cpu.hpp"
#include "squall/core/error.hpp"

namespace squall::distributed {
namespace {

using core::ArrayAccess;

void check_arrays(const std::vector<Array>& arrays) {
  for (std::size_t n = 0; n < arrays.size(); ++n) {
    const auto refuse = [&](std::string_view fault) { throw ArgumentError(fmt::format("array {} {}", n + 1, fault)); };
    if (!core::is_assigned(arrays[n])) refuse("was never assigned");
    if (ArrayAccess::spread(arrays[n]) != nullptr)
      refuse("is distributed, so it has no halo: programs fetch what they read");
    if (arrays[n].is_read_only()) refuse("is read-only");
    if (arrays[n].device() != arrays.front().device())
      refuse(fmt::format("is on {}, but the first on {}", arrays[n].device().name(), arrays.front().device().name()));
  }
}

auto in_context(const auto& action) {
  try {
    return action();
  } catch (Error& error) {
    error.add_context("Exchange");
    throw;
  }
}

}  // namespace

class Exchange::State {
 public:
  State(const Communicator& communicator, const std::vector<Array>& arrays, const std::function<Halos()>& find_halos)
      : models(arrays), channel_(communicator), threads_(share_of_threads(transport_of(communicator))) {
    if (arrays.empty()) throw ArgumentError("there are no arrays");
    check_arrays(arrays);
    Letter forms;
    for (const Array& array : arrays) {
      forms.write(static_cast<int>(array.dtype())), forms.write(array.rank());
      for (const Range& range : array.ranges()) forms.write(range.dim.name());
    }
    require_agreement(transport_of(communicator), forms, "number of arrays, with the same dtypes and dimensions");
    Halos halos = find_halos();
    translations_ = std::move(halos.translations);
    routes_ = negotiate(transport_of(communicator), std::move(halos.wishes));
    (void)traffic_for(arrays);
  }

  ~State() {
    if (running_ == nullptr || std::uncaught_exceptions() > 0) return;
    try {
      wait();
    } catch (...) {  // NOLINT(bugprone-empty-catch): the channel keeps the memory that MPI may still write
    }
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  void start(const std::vector<Array>& arrays) {
    if (running_ != nullptr) throw Error("it was started again before wait was called");
    if (&arrays != &models) check_likeness(arrays);
    const runtime::cpu::ThreadLimit limit(threads_);
    Traffic& traffic = traffic_for(arrays);
    in_use_ = arrays;
    bases_.resize(arrays.size());
    std::ranges::transform(arrays, bases_.begin(), address_of);
    use_arrays();
    traffic.pack(channel_, bases_);
    traffic.post(channel_);
    running_ = &traffic;
  }

  void wait() {
    if (running_ == nullptr) throw Error("wait was called without start");
    const runtime::cpu::ThreadLimit limit(threads_);
    use_arrays();
    std::exchange(running_, nullptr)->finish(channel_);
    in_use_.clear();
  }

  const std::vector<Parcel>& sent() const { return by_strides_.begin()->second.sent(); }

  const std::vector<Array> models;

 private:
  void use_arrays() const {
    for (const Array& array : in_use_) ArrayAccess::memory(array)->use_on_current_stream();
  }

  void check_likeness(const std::vector<Array>& arrays) const {
    if (arrays.size() != models.size())
      throw ArgumentError(fmt::format("it was made for {} arrays, but got {}", models.size(), arrays.size()));
    check_arrays(arrays);
    for (std::size_t n = 0; n < arrays.size(); ++n) {
      const Array &given = arrays[n], &model = models[n];
      if (given.dtype() == model.dtype() && given.device() == model.device() &&
          std::ranges::equal(given.ranges(), model.ranges()))
        continue;
      const auto describe = [](const Array& array) {
        return fmt::format("{} on {} on {}", name_of(array.dtype()), core::describe(array.ranges()),
                           array.device().name());
      };
      throw ArgumentError(
          fmt::format("array {} is {}, but it was made for {}", n + 1, describe(given), describe(model)));
    }
  }

  Traffic& traffic_for(const std::vector<Array>& arrays) {
    strides_.clear();
    for (const Array& array : arrays) strides_.insert(strides_.end(), array.strides().begin(), array.strides().end());
    if (const auto known = by_strides_.find(strides_); known != by_strides_.end()) return known->second;
    std::vector<Place> places, destinations;
    for (const Array& array : arrays) {
      if (core::overlaps_itself(array))
        throw ArgumentError(fmt::format("several indices of array {} are one element", places.size() + 1));
      places.push_back(Place::of(array, static_cast<int>(places.size())));
    }
    for (const Wish& wish : routes_.wanted) {
      Place place = places[wish.source];
      for (const auto& [dim, index, keeps_runs] : translations_[destinations.size()])
        place.renumber(dim, index, keeps_runs);
      destinations.push_back(std::move(place));
    }
    return by_strides_
        .try_emplace(strides_, channel_.communicator(), arrays.front().device(), routes_, places, destinations,
                     static_cast<int>(arrays.size()))
        .first->second;
  }

  Channel channel_;
  int threads_;
  Routes routes_;
  std::vector<std::vector<Halos::Translation>> translations_;
  std::map<std::vector<std::int64_t>, Traffic> by_strides_;
  std::vector<std::int64_t> strides_, bases_;
  std::vector<Array> in_use_;
  Traffic* running_ = nullptr;
};

Exchange::Exchange(const Communicator& communicator, const std::vector<Array>& arrays, const std::vector<Range>& own,
                   const std::vector<Range>& periodic)
    : Exchange(in_context([&] {
        return std::make_unique<State>(
            communicator, arrays, [&] { return find_block_halos(transport_of(communicator), arrays, own, periodic); });
      })) {}

Exchange Exchange::of_elements(const Communicator& communicator, const std::vector<Array>& arrays, const Array& numbers,
                               const Range& own) {
  return Exchange(in_context([&] {
    return std::make_unique<State>(
        communicator, arrays, [&] { return find_element_halos(transport_of(communicator), arrays, numbers, own); });
  }));
}

Exchange::Exchange(std::unique_ptr<State> state) : state_(std::move(state)) {}
Exchange::Exchange(Exchange&&) noexcept = default;
Exchange& Exchange::operator=(Exchange&&) noexcept = default;
Exchange::~Exchange() = default;

Exchange::State& Exchange::state() const {
  if (!state_) throw ArgumentError("an Exchange was used after it was moved");
  return *state_;
}

void Exchange::start() { start(state().models); }

void Exchange::start(const std::vector<Array>& arrays) {
  in_context([&] { state().start(arrays); });
}

void Exchange::wait() {
  in_context([&] { state().wait(); });
}

int Exchange::messages() const { return static_cast<int>(state().sent().size()); }

std::int64_t Exchange::bytes() const {
  std::int64_t total = 0;
  for (const Parcel& parcel : state().sent()) total += parcel.bytes;
  return total;
}

}  // namespace squall::distributed
