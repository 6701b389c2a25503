#pragma once

#include <arrow/memory_pool.h>
#include <arrow/result.h>

#include <stdexcept>
#include <string>

#include "formats/parquet/channel.h"

// The program gst-sig-arrow. It is outside the namespace sig, so that `arrow` means Apache Arrow's.
namespace program {

using sig::arrow::Channel;
using sig::arrow::Tag;

enum class Format : uint8_t { parquet, ipc };

struct Pools {
  // In the memory that gst-sig has mapped too, so that decoded columns need no copy.
  arrow::MemoryPool& columns;
  // For Parquet's pages. malloc would keep freed ones for each thread, and fault others in anew.
  arrow::MemoryPool& pages;
};

// Each follows the protocol in channel.h, and throws what is to be sent as an error.
void serve_reading(Format format, Channel& channel, Pools pools);
void serve_writing(Format format, Channel& channel);

// A failure of Arrow's, before the program has said what it was doing.
struct Failure : std::runtime_error {
  explicit Failure(const arrow::Status& status) : std::runtime_error(status.message()), code(status.code()) {}

  arrow::StatusCode code;
};

inline void check(const arrow::Status& status) {
  if (!status.ok()) throw Failure(status);
}

template <class T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace program
