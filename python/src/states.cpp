#include "states.hpp"

#include <fmt/format.h>

namespace squall::python {
namespace {

Helper named_items_of("squall._structures", "named_items");
Helper short_repr("reprlib", "repr");

}  // namespace

void refuse_type(std::string_view expectation, nb::handle given) {
  throw nb::type_error(fmt::format("{}, but got {}", expectation, nb::str(short_repr(given)).c_str()).c_str());
}

std::vector<std::pair<std::string, nb::object>> named_items(nb::handle mapping, std::string_view noun,
                                                            std::string_view values) {
  const nb::object listed = named_items_of(mapping);
  if (listed.is_none()) refuse_type(fmt::format("{} must be a mapping from names to {}", noun, values), mapping);
  std::vector<std::pair<std::string, nb::object>> items;
  for (const nb::handle item : listed) {
    std::string name;
    if (!nb::try_cast(item[0], name)) refuse_type(fmt::format("the names in {} must be strings", noun), item[0]);
    items.emplace_back(name, item[1]);
  }
  return items;
}

column::State StateLike::state(std::string_view noun) const {
  column::State state;
  for (const auto& [name, value] : named_items(given, noun, "fields")) {
    if (!Operand::accepts(value)) refuse_type(fmt::format("'{}' in {} must be a Field or a number", name, noun), value);
    state[name] = Operand{value};
  }
  return state;
}

BlockNameLike::operator column::BlockName() const {
  const bool is_pair = (nb::isinstance<nb::tuple>(given) || nb::isinstance<nb::list>(given)) && nb::len(given) == 2;
  std::string row, column;
  if (!is_pair || !nb::try_cast(given[0], row) || !nb::try_cast(given[1], column))
    refuse_type("a block is named by a tuple of two strings, (row, column)", given);
  return {row, column};
}

StateDict dict_of(const column::State& state, nb::handle like) {
  nb::dict result;
  if (like.is_valid()) {
    for (const auto& item : named_items(like, "the state", "fields")) {
      if (state.contains(item.first)) result[nb::cast(item.first)] = nb::none();
    }
  }
  for (const auto& [name, field] : state) result[nb::cast(name)] = nb::cast(field, nb::rv_policy::copy);
  return result;
}

}  // namespace squall::python
