#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>

namespace squall::apps {

using Json = nlohmann::ordered_json;

/// Names come from files, and must not steer a terminal.
inline std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, '?');
  return text;
}

struct Report {
  Json json = Json::object();
  std::string text;

  std::string written(bool as_json) const {
    // Paths need not be UTF-8.
    return as_json ? json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n" : text;
  }
};

}  // namespace squall::apps
