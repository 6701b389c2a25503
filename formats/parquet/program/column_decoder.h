#pragma once

#include <arrow/chunked_array.h>
#include <parquet/arrow/reader.h>

#include <memory>

namespace program {

using ColumnPointer = std::shared_ptr<arrow::ChunkedArray>;

// Gives the rows of one column of a Parquet file, in order. The file must outlive it.
class ColumnDecoder {
 public:
  virtual ~ColumnDecoder() = default;

  // Returns exactly `rows` rows, which the footer must state. Throws if the column is damaged.
  virtual ColumnPointer next(int64_t rows) = 0;
};

// For a column of any type, from its first row. The file has `length` rows.
std::unique_ptr<ColumnDecoder> make_general_decoder(parquet::arrow::FileReader& file, int column,
                                                    int64_t length);

// For numbers and times that are stored as Arrow holds them; otherwise it returns null. It starts at any row
// group, and is faster because it makes no bitmap for rows without nulls.
std::unique_ptr<ColumnDecoder> make_number_decoder(parquet::arrow::FileReader& file, int column, int group,
                                                   arrow::MemoryPool& pool);

}  // namespace program
