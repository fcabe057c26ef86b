#pragma once

#include "codegen/module.hpp"
#include "schedule/unroll.hpp"

namespace squall::codegen {

/// Prints the index arithmetic of flat code. Terms, offsets and pointers are declared when first asked for.
/// The scope has the kernel's variables, and in a column kernel `lane`, the column's place in local memory.
class Indexing {
 public:
  /// `values` has the name of each instruction that is printed so far.
  Indexing(Module& module, Text& text, const schedule::Kernel& kernel, const schedule::Code& code,
           const std::vector<std::string>& values)
      : module_(module), text_(text), kernel_(kernel), code_(code), values_(values) {}

  std::string index(schedule::Index index);
  std::string inside(schedule::Index at, graph::Interval range);
  /// "if (...) " for a write that may fall outside its buffer or depends on `also`; else empty.
  std::string guard(const schedule::Write& write, std::string_view also = "");

  struct Address {
    std::string pointer;
    std::int64_t offset;
    std::string element() const { return fmt::format("{}[{}]", pointer, offset); }
    std::string sum() const { return fmt::format("{} {} {}", pointer, offset < 0 ? '-' : '+', std::abs(offset)); }
  };
  Address address(int buffer, const schedule::Point& at);
  /// The same, but never in the local memory that a turned array passes through.
  Address address_in_memory(int buffer, const schedule::Point& at);

  /// What is declared between these is forgotten afterwards.
  void open_scope() { outer_.push_back(declared_); }
  void close_scope();
  /// Opens a scope that is about lane `n` of vectors, which lie along `dim` unless that is -1.
  void open_lane(int dim);

 private:
  struct Declared {
    std::set<int> terms;
    std::map<std::string, std::string> names;  // by their expressions
    std::optional<int> lane_dim;
  };

  std::string term(int number);
  std::string term_name(int number) const;
  std::string define_term(const schedule::Term& term);
  std::string declare(std::string_view type, std::string_view prefix, const std::string& expression);
  Address known_address(int buffer, const schedule::Point& at);
  Address generic_address(int buffer, const schedule::Point& at);
  Address local_address(int buffer, const schedule::Point& at);
  Address patch_address(int buffer, const schedule::Point& at);
  std::string start_of_column(const schedule::Buffer& local) const;

  Module& module_;
  Text& text_;
  const schedule::Kernel& kernel_;
  const schedule::Code& code_;
  const std::vector<std::string>& values_;
  Declared declared_;
  std::vector<Declared> outer_;
};

}  // namespace squall::codegen
