// Choices as text, such as "tile=4,2 staged=1".
#pragma once

#include "schedule/plan.hpp"

namespace squall::schedule {

std::string describe(const Choices& choices);

/// `base`, with the choices that the text gives. Throws ArgumentError if it is not of that form.
Choices parse_choices(const std::string& text, Choices base = {});

/// Groups of alternatives for the kinds of kernel in a plan, the most promising group first.
std::vector<std::vector<std::string>> choices_worth_trying(const Plan& plan, bool is_gpu);

}  // namespace squall::schedule
