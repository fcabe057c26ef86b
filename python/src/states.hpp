// Python's mappings and functions as the column library's. Outside `converge`, all of it runs with the GIL.
#pragma once

#include "squall/column/block_matrix.hpp"
#include "values.hpp"

namespace squall::python {

struct StateLike {
  static bool accepts(nb::handle) { return true; }
  /// `noun` is what messages call it.
  column::State state(std::string_view noun) const;
  nb::object given;
};

struct BlockNameLike {
  static bool accepts(nb::handle) { return true; }
  operator column::BlockName() const;
  nb::object given;
};

using StateDict = nb::typed<nb::dict, nb::str, Field>;

/// Throws a TypeError that ends by quoting `given`.
[[noreturn]] void refuse_type(std::string_view expectation, nb::handle given);

/// The items of a mapping from names. `values` is what messages say that it should hold.
std::vector<std::pair<std::string, nb::object>> named_items(nb::handle mapping, std::string_view noun,
                                                            std::string_view values);

/// The names that the mapping `like` has come first, in its order. A time loop then needs one trace, and not two.
StateDict dict_of(const column::State& state, nb::handle like = {});

}  // namespace squall::python

SQUALL_KEPT_AS_GIVEN(StateLike, "squall.typing.StateLike");
SQUALL_KEPT_AS_GIVEN(BlockNameLike, "tuple[str, str]");
