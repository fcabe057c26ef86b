// The functions of squall.h. Exceptions become codes and messages here.
#include <fmt/format.h>

#include <algorithm>

#include "foreign/call.hpp"
#include "foreign/connectivities.hpp"
#include "foreign/streams.hpp"
#include "squall/core/error.hpp"

namespace squall::foreign {
namespace {

/// With a fixed size it can report a lack of memory, and still serves the handlers that run at exit.
constinit thread_local std::array<char, 4096> message{};

int report(int code, std::string_view text) {
  const std::size_t length = text.copy(message.data(), message.size() - 1);
  message[length] = '\0';
  if (length < text.size()) std::fill_n(&message[length - 3], 3, '.');
  return code;
}

int code_of(const auto& action) noexcept {
  try {
    action();
    return report(SQUALL_OK, "");
  } catch (const ArgumentError& error) {
    return report(SQUALL_ARGUMENT_ERROR, error.what());
  } catch (const RangeError& error) {
    return report(SQUALL_RANGE_ERROR, error.what());
  } catch (const TraceError& error) {
    return report(SQUALL_TRACE_ERROR, error.what());
  } catch (const DeviceError& error) {
    return report(SQUALL_DEVICE_ERROR, error.what());
  } catch (const MemoryError& error) {
    return report(SQUALL_MEMORY_ERROR, error.what());
  } catch (const CompileError& error) {
    return report(SQUALL_COMPILE_ERROR, error.what());
  } catch (const FileError& error) {
    return report(SQUALL_FILE_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return report(SQUALL_MEMORY_ERROR, "the host ran out of memory");
  } catch (const std::exception& error) {
    return report(SQUALL_OTHER_ERROR, error.what());
  } catch (...) {
    return report(SQUALL_OTHER_ERROR, "C++ code threw something that is not a std::exception");
  }
}

template <class T>
T* not_null(T* pointer, std::string_view what) {
  if (pointer == nullptr) throw ArgumentError(fmt::format("{} is a null pointer", what));
  return pointer;
}

std::span<const squall_argument> list_of(const squall_argument* first, int count, std::string_view program,
                                         std::string_view noun) {
  if (count < 0) throw ArgumentError(fmt::format("{}: the count of {} is {}", program, noun, count));
  if (count > 0 && first == nullptr) throw ArgumentError(fmt::format("{}: the {} are a null pointer", program, noun));
  return {first, static_cast<std::size_t>(count)};
}

}  // namespace
}  // namespace squall::foreign

using namespace squall::foreign;

int squall_load(squall_programs* programs) {
  return code_of([&] { load(*not_null(programs, "squall_load: the function")); });
}

int squall_call(const char* name, const squall_argument* outputs, int output_count, const squall_argument* arguments,
                int argument_count, int device, void* stream) {
  return code_of([&] {
    const NamedProgram& program = find_program(not_null(name, "squall_call: the name"));
    call(program, list_of(outputs, output_count, program.name, "outputs"),
         list_of(arguments, argument_count, program.name, "arguments"), device, stream);
  });
}

int squall_wait(int device, void* stream) {
  return code_of([&] { stream_of(device, stream).synchronize(); });
}

int squall_make_connectivity(squall_argument* connectivity, const squall_argument* table, const char* from,
                             const char* to, int64_t absent) {
  return code_of([&] {
    not_null(connectivity, "squall_make_connectivity: the result");
    *connectivity = make_connectivity(*not_null(table, "squall_make_connectivity: the table"),
                                      not_null(from, "squall_make_connectivity: 'from'"),
                                      not_null(to, "squall_make_connectivity: 'to'"), absent);
  });
}

void squall_free_connectivity(squall_argument* connectivity) {
  if (connectivity == nullptr || connectivity->kind != SQUALL_CONNECTIVITY) return;
  free_connectivity(*connectivity);
  *connectivity = {};
}

const char* squall_message() { return message.data(); }
