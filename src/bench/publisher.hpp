// Where a command's reports go.
#pragma once

#include <cstdio>

#include "bench/document.hpp"
#include "bench/saved.hpp"

namespace squall::bench {

struct Destinations {
  /// On standard output, which moves the table to standard error.
  bool json = false;
  std::string save{}, markdown{}, html{};
};

/// Throws FileError if it cannot.
void show(std::FILE* stream, const std::string& text);
void show_progress(const std::string& line);

class Publisher {
 public:
  /// Throws FileError at once for a file that cannot be written or is among `inputs`, so that a long run does not end
  /// with nowhere to go. With JSON, whatever else prints goes to standard error while it lives.
  Publisher(Destinations destinations, const std::vector<std::string>& inputs);
  ~Publisher();
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;

  /// Keeps the results so far beside the file that is to be saved, which a crash then leaves as it was.
  void keep(const Saved& unfinished) const;
  /// Files come first, since a reader of the table may have gone.
  void finish(const Saved& saved, const Document& document, const std::string& rest_of_table);

 private:
  void restore_output();

  Destinations to_;
  int own_output_ = -1;
};

inline constexpr const char* unfinished_suffix = ".unfinished";

}  // namespace squall::bench
