#pragma once

#include <algorithm>
#include <deque>
#include <span>

#include "formats/arrow/batch_file.h"
#include "formats/arrow/column.h"
#include "formats/arrow/stream.h"

namespace sig::arrow {

struct Batch {
  std::shared_ptr<const ArrowArray> array;
  std::vector<Column> columns;
  int64_t first_row = 0;  // In the table, counted from 0.
};

// Adjacent rows of one batch.
struct Run {
  const Batch* batch;
  int64_t first;
  int64_t count;

  [[nodiscard]] int64_t end() const { return first + count; }
  [[nodiscard]] const Column& column(size_t index) const { return batch->columns[index]; }
  // For messages: the number in the table of the batch's `row`, counted from 1.
  [[nodiscard]] int64_t number_of(int64_t row) const { return batch->first_row + row + 1; }
};

// Appends a row of `batch` to the last run if it follows that, and otherwise as a new run.
void add_to_runs(std::vector<Run>& runs, const Batch* batch, int64_t row);

// Rows that may span several batches, which it keeps alive.
struct Chunk {
  std::vector<Run> runs;
  std::vector<std::shared_ptr<const Batch>> batches;
  int64_t count = 0;
};

// Cuts a stream's batches into chunks of any size. It reads no further ahead than it is asked to.
class Batches {
 public:
  // Throws Error if the stream is no table. `length` is its rows, or 0 if that is not known. The fields of a
  // file are spelled (see Field), and its batches wait in a temporary file if many are read ahead.
  Batches(InputStream stream, int64_t length, bool is_file);

  [[nodiscard]] std::span<const Field> fields() const { return fields_; }
  // The rows that have been read from the stream so far.
  [[nodiscard]] int64_t rows_read() const { return rows_read_; }
  [[nodiscard]] int64_t least_length() const { return std::max(length_, rows_read_); }
  [[nodiscard]] bool has_read_all() const { return has_read_all_; }

  // In later batches, the other columns are not looked at, and may be of any type.
  void select(std::vector<bool> is_needed) { is_needed_ = std::move(is_needed); }

  // Each gives up to `count` rows. peek() leaves them in place.
  Chunk peek(int64_t count);
  Chunk take_first(int64_t count);
  Chunk take_last(int64_t count);
  // Returns the batch that comes after `index` others which wait, or null if the stream ends before that.
  std::shared_ptr<const Batch> look_ahead(size_t index);

 private:
  struct Waiting {
    std::shared_ptr<const Batch> batch;  // Null while it is in the file.
    int64_t first;
    int64_t count;
    int64_t first_row;  // As in Batch.
    int64_t place = 0;  // In the file.
  };

  // Reads until more than `count` rows wait, or the stream ends.
  void read_past(int64_t count);
  // Reads until more than `count` batches wait, or the stream ends. Memory holds only a few of them.
  void read_far(size_t count);
  void move_to_file(Waiting& part);
  [[nodiscard]] std::shared_ptr<const Batch> make_batch(std::shared_ptr<const ArrowArray> array,
                                                        int64_t first_row) const;
  std::shared_ptr<const Batch> batch_of(const Waiting& part);

  InputStream stream_;
  int64_t length_;
  bool is_file_;
  std::vector<Field> fields_;
  std::vector<bool> is_needed_;
  std::deque<Waiting> waiting_;
  BatchFile file_;
  int64_t rows_waiting_ = 0;
  int64_t rows_read_ = 0;
  bool has_read_all_ = false;
};

}  // namespace sig::arrow
