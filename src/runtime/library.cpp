#include "runtime/library.hpp"

#include <dlfcn.h>

#include "core/fork.hpp"

namespace squall::runtime {

void* open_library(const char* path) {
  const core::ForkDelay delay;
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

void* open_if_loaded(const char* path) {
  const core::ForkDelay delay;
  return dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
}

void close_library(void* library) {
  const core::ForkDelay delay;
  dlclose(library);
}

void* find_symbol(void* library, const char* name) { return library != nullptr ? dlsym(library, name) : nullptr; }

}  // namespace squall::runtime
