#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "core/printable.hpp"

namespace squall::apps {

using Json = nlohmann::ordered_json;

using core::printable;

struct Report {
  Json json = Json::object();
  std::string text;

  std::string written(bool as_json) const {
    // Paths need not be UTF-8.
    return as_json ? json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n" : text;
  }
};

}  // namespace squall::apps
