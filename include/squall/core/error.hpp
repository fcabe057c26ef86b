#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace squall {

/// The base of everything Squall throws. The library stays usable after any of them.
class Error : public std::exception {
 public:
  explicit Error(std::string message) : message_(std::move(message)) {}
  const char* what() const noexcept override { return message_.c_str(); }

  /// Puts "context: " before the message.
  void add_context(std::string_view context) { message_.insert(0, std::string(context) + ": "); }

 private:
  std::string message_;
};

/// An argument has the wrong dtype, dimensions, device or value.
struct ArgumentError : Error {
  using Error::Error;
};

/// An index range does not cover what is read from it.
struct RangeError : Error {
  using Error::Error;
};

/// A traced function does something that the language does not allow.
struct TraceError : Error {
  using Error::Error;
};

/// A device is missing or has failed.
struct DeviceError : Error {
  using Error::Error;
};

/// An allocation failed.
struct MemoryError : Error {
  using Error::Error;
};

/// A kernel could not be compiled or loaded.
struct CompileError : Error {
  using Error::Error;
};

/// A file could not be read or written.
struct FileError : Error {
  using Error::Error;
};

}  // namespace squall
