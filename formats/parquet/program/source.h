#pragma once

#include <arrow/chunked_array.h>
#include <arrow/io/file.h>

#include <memory>
#include <string>
#include <vector>

#include "formats/parquet/program/program.h"

namespace program {

using arrow::io::ReadableFile;

// The rows of a file, in pieces.
class Source {
 public:
  virtual ~Source() = default;

  // Returns some rows of the columns that are needed, and null for the other columns. Returns nothing at the
  // end. Pieces that it starts from now on have at most `rows` rows.
  virtual arrow::ChunkedArrayVector next(int64_t rows, const std::vector<bool>& is_needed) = 0;

  std::shared_ptr<arrow::Schema> schema;
  int64_t length = 0;  // 0 if it is not known.
};

std::unique_ptr<Source> open_parquet(const std::shared_ptr<ReadableFile>& file, Pools pools);
// Arrow's file format or its stream format. Columns are slices of the file's batches.
std::unique_ptr<Source> open_ipc(const std::shared_ptr<ReadableFile>& file);

inline std::string text_at(ReadableFile& file, int64_t place, int64_t size) {
  return place < 0 ? "" : checked(file.ReadAt(place, size))->ToString();
}

// Whether the file starts with `magic`. Throws if it does not end so too.
inline bool has_magic(ReadableFile& file, const std::string& magic) {
  const int64_t size = checked(file.GetSize());
  const int64_t count = std::ssize(magic);
  if (text_at(file, 0, count) != magic) return false;
  if (size >= 2 * count && text_at(file, size - count, count) == magic) return true;
  throw std::runtime_error("the file ends at byte " + std::to_string(size) +
                           " without its footer, so it is cut off or still being written");
}

}  // namespace program
