#include "kernels/base/pages.h"

#include <sys/mman.h>

#include <memory>
#include <new>

namespace sig {
namespace {

constexpr std::align_val_t kBlockAlignment{64};

// Applies to the huge pages that lie wholly in the block. The system may ignore the advice.
void advise_huge_pages(void* block, size_t size, int advice) {
  constexpr size_t kHugePage = 2 << 20;
  if (std::align(kHugePage, kHugePage, block, size) != nullptr)
    madvise(block, size / kHugePage * kHugePage, advice);
}

}  // namespace

void* obtain_pages(size_t size) {
  void* block = ::operator new(size, kBlockAlignment);
  // Huge pages avoid most of a large block's page faults and TLB misses.
  advise_huge_pages(block, size, MADV_HUGEPAGE);
  return block;
}

void release_pages(void* block) { ::operator delete(block, kBlockAlignment); }

void offer_pages(void* block, size_t size) { advise_huge_pages(block, size, MADV_FREE); }

}  // namespace sig
