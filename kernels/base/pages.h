#pragma once

#include <cstddef>

// Memory straight from the system, for a FreeList. Most code wants allocate_bytes().
namespace sig {

// The block is aligned to 64 bytes, and uses huge pages where it can.
void* obtain_pages(size_t size);
void release_pages(void* block);

// Lets the system take the block's huge pages back if memory gets short. Their content may then be lost.
void offer_pages(void* block, size_t size);

}  // namespace sig
