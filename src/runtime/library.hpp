// Shared libraries that are loaded on use. No fork happens meanwhile, since its child could load nothing more.
#pragma once

namespace squall::runtime {

/// Null if it cannot be loaded.
void* open_library(const char* path);
/// Null unless the process has it already. A null path stands for the application.
void* open_if_loaded(const char* path);
void close_library(void* library);

/// Null if the library is, or lacks the name.
void* find_symbol(void* library, const char* name);

template <class Symbol>
Symbol* find_symbol(void* library, const char* name) {
  return reinterpret_cast<Symbol*>(find_symbol(library, name));
}

}  // namespace squall::runtime
