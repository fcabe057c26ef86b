#include "runtime/huge_pages.hpp"

#include <sys/mman.h>

#include <memory>

namespace squall::runtime {

void prefer_huge_pages(void* start, std::size_t bytes) {
  constexpr std::size_t huge_page = 2 << 20;
  if (std::align(huge_page, huge_page, start, bytes) != nullptr)
    (void)madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace squall::runtime
