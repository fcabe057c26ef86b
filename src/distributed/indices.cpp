#include "distributed/indices.hpp"

namespace squall::distributed {
namespace {

/// The first run that ends after `index`.
auto run_from(std::span<const Interval> runs, std::int64_t index) {
  return std::ranges::upper_bound(runs, index, {}, &Interval::end);
}

}  // namespace

Indices::Indices(Interval run) {
  if (!run.empty()) runs_ = std::make_shared<const std::vector<Interval>>(1, run);
}

Indices::Indices(std::vector<Interval> runs) {
  if (!std::ranges::is_sorted(runs)) std::ranges::sort(runs);
  std::size_t count = 0;
  for (const Interval run : runs) {
    if (run.empty()) continue;
    if (count > 0 && run.begin <= runs[count - 1].end) {
      runs[count - 1].end = std::max(runs[count - 1].end, run.end);
    } else {
      runs[count++] = run;
    }
  }
  if (count > 0) runs_ = std::make_shared<const std::vector<Interval>>(runs.data(), runs.data() + count);
}

std::int64_t Indices::size() const {
  std::int64_t count = 0;
  for (const Interval run : runs()) count += run.size();
  return count;
}

bool Indices::contains(std::int64_t index) const {
  const auto run = run_from(runs(), index);
  return run != runs().end() && run->contains(index);
}

Indices Indices::shifted(std::int64_t by) const {
  std::vector<Interval> moved;
  for (const Interval run : runs()) moved.push_back(run.shifted(by));
  return Indices(std::move(moved));
}

bool Indices::operator==(const Indices& other) const {
  return runs_ == other.runs_ || std::ranges::equal(runs(), other.runs());
}

Indices Indices::operator|(const Indices& other) const {
  if (other.empty() || *this == other) return *this;
  if (empty()) return other;
  std::vector<Interval> both;
  std::ranges::merge(runs(), other.runs(), std::back_inserter(both));
  return Indices(std::move(both)).or_operand(*this, other);
}

Indices Indices::operator&(const Indices& other) const {
  if (runs().size() < other.runs().size()) return other & *this;
  if (runs_ == other.runs_ || (other.runs().size() == 1 && other.hull().contains(hull()))) return *this;
  std::vector<Interval> common;
  for (const Interval run : other.runs()) {
    for (auto own = run_from(runs(), run.begin); own != runs().end() && own->begin < run.end; ++own)
      common.push_back(intersect(run, *own));
  }
  return Indices(std::move(common)).or_operand(*this, other);
}

Indices Indices::operator-(const Indices& other) const {
  if (runs_ == other.runs_) return {};
  std::vector<Interval> left;
  for (Interval run : runs()) {
    for (auto cut = run_from(other.runs(), run.begin); cut != other.runs().end() && cut->begin < run.end; ++cut) {
      left.push_back({run.begin, cut->begin});
      run.begin = cut->end;
    }
    left.push_back(run);
  }
  return Indices(std::move(left)).or_operand(*this, *this);
}

Numbering::Numbering(const Indices& kept) : kept_(kept) {
  std::vector<std::int64_t> before{0};
  for (const Interval run : kept.runs()) before.push_back(before.back() + run.size());
  before_ = std::make_shared<const std::vector<std::int64_t>>(std::move(before));
}

std::int64_t Numbering::operator()(std::int64_t index) const {
  if (!graph::is_finite(index)) return index;
  if (!before_) return index + offset_;
  const std::span<const Interval> runs = kept_.runs();
  const auto run = run_from(runs, index);
  return (*before_)[run - runs.begin()] + (run == runs.end() ? 0 : std::max<std::int64_t>(index - run->begin, 0));
}

}  // namespace squall::distributed
