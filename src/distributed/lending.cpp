#include "distributed/lending.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <random>
#include <thread>

#include "core/interrupt.hpp"
#include "core/shape.hpp"

namespace squall::distributed {
namespace {

/// The memory starts with one of these for each rank.
enum class Loan : std::int32_t { unknown, possible, open };

std::atomic_ref<Loan> loan_of(std::byte* mapping, int rank) {
  return std::atomic_ref(reinterpret_cast<Loan*>(mapping)[rank]);
}

std::string name_of(std::uint64_t token) { return fmt::format("squall-{:016x}", token); }

std::shared_ptr<std::byte> map(int descriptor, std::int64_t size) {
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (start == MAP_FAILED) return nullptr;
  return {static_cast<std::byte*>(start), [size](std::byte* own) { munmap(own, size); }};
}

/// On another node or in another container the numbers mean something else, which the name shows before it is opened.
std::shared_ptr<std::byte> map_of_other(const Label& label) {
  const std::string path = fmt::format("/proc/{}/fd/{}", label.process, label.descriptor);
  const auto is_it = [&](const std::string& link) {
    std::error_code error;
    return std::filesystem::read_symlink(link, error).string().starts_with("/memfd:" + name_of(label.token));
  };
  if (!is_it(path)) return nullptr;
  const runtime::Descriptor file(open(path.c_str(), O_RDWR | O_CLOEXEC | O_NONBLOCK));
  // The sender may have closed it meanwhile, and opened something else.
  return is_it(fmt::format("/proc/self/fd/{}", file.number())) ? map(file.number(), label.size) : nullptr;
}

}  // namespace

std::unique_ptr<Lender> Lender::make(int ranks, std::int64_t bytes) {
  std::random_device random;
  const std::uint64_t token = std::uint64_t{random()} << 32 | random() | 1;
  const std::int64_t start = core::round_up(ranks * std::int64_t{sizeof(Loan)}, Label::room);
  const int descriptor = memfd_create(name_of(token).c_str(), MFD_CLOEXEC);
  std::unique_ptr<Lender> lender(new Lender({token, getpid(), descriptor, start + bytes}, descriptor));
  if (descriptor < 0 || posix_fallocate(descriptor, 0, start + bytes) != 0) return nullptr;
  lender->mapping_ = map(descriptor, start + bytes);
  if (!lender->mapping_) return nullptr;
  lender->messages_ = {lender->mapping_, lender->mapping_.get() + start};
  return lender;
}

Label Lender::label_for(int rank, const std::byte* contents, bool may_lend) {
  Label label = label_;
  if (!may_lend || loan_of(mapping_.get(), rank).load() != Loan::possible) return label;
  loan_of(mapping_.get(), rank).store(Loan::open);
  borrowers_.push_back(rank);
  label.offset = contents - mapping_.get();
  return label;
}

void Lender::take_back(detail::Transport& transport) {
  for (; !borrowers_.empty(); borrowers_.pop_back()) {
    while (loan_of(mapping_.get(), borrowers_.back()).load() == Loan::open) {
      core::check_interrupt();
      // The borrower may be held up by a message of its own to this rank.
      transport.progress();
      std::this_thread::yield();
    }
  }
}

const std::byte* Borrower::contents_of(int rank, const Label& label) {
  Known& lender = lenders_[rank];
  if (label.token != lender.token) {
    lender = {label.token, label.token != 0 ? map_of_other(label) : nullptr};
    if (lender.mapping) loan_of(lender.mapping.get(), own_rank_).store(Loan::possible);
  }
  if (!lender.mapping || label.offset == 0) return nullptr;
  // Reading the loan orders this rank after the packing.
  (void)loan_of(borrowed_.emplace_back(lender.mapping.get()), own_rank_).load();
  return lender.mapping.get() + label.offset;
}

void Borrower::give_back() {
  for (std::byte* mapping : borrowed_) loan_of(mapping, own_rank_).store(Loan::possible);
  borrowed_.clear();
}

}  // namespace squall::distributed
