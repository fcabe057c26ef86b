// What the commands do, once their arguments are parsed.
#pragma once

#include "bench/command.hpp"
#include "bench/publisher.hpp"
#include "bench/source.hpp"

namespace squall::bench {

struct Arguments {
  Catalogue catalogue;
  std::string filter{}, device{}, base{}, head{};
  Options options{};
  Lookup lookup{};
  Destinations destinations{};
  bool list = false, serves = false, needs_same_bits = false;
};

/// Throws Error after its report if a case is flagged.
void run_cases(const Arguments& given);

/// Returns the exit status.
int run_comparison(const Arguments& given);

/// Of the file `base`.
void run_report(const Arguments& given);

}  // namespace squall::bench
