#pragma once

#include <array>
#include <deque>
#include <span>

#include "kernels/base/byte_queue.h"
#include "kernels/base/rows.h"
#include "kernels/plan/columns_view.h"
#include "kernels/resample/carried_text.h"

namespace sig {

// The rows that outputs still depend on, numbered from 0. The newest buffer is used in place;
// only the rows that outlast it are copied, unless they are on a GPU.
class RowHistory {
 public:
  RowHistory(const Schema& schema, Allocate allocate, cpu::Threads* threads);

  // The rows' knots are their stamps, or else their offsets. keep_from() must follow before the next call.
  void append(const Rows& rows);
  // Drops the rows before `row`, and lets go of the newest buffer.
  void keep_from(int64_t row);
  void clear();

  [[nodiscard]] int64_t size() const { return kept_rows_ + fresh_rows_; }
  [[nodiscard]] size_t row_bytes() const { return row_bytes_; }
  [[nodiscard]] RowKnots knots() const;
  [[nodiscard]] int64_t last_knot() const { return knots()[size() - 1]; }
  // The last row whose knot is not above `knot`.
  [[nodiscard]] int64_t row_at(int64_t knot) const { return last_not_above(knots(), size(), knot); }

  // Returns null for a row in GPU memory. Such rows have no missing cells.
  [[nodiscard]] const std::byte* row(int64_t row) const;
  [[nodiscard]] std::array<Bytes, 2> values(int64_t first, int64_t end) const;
  // Returns the knots of the rows [first, end), or nothing if they are consecutive row numbers.
  [[nodiscard]] Bytes times(int64_t first, int64_t end) const;
  // Adds a row with this row's carried cells to `text`.
  void add_carried(int64_t row, CarriedText& text) const;
  // The most bytes of carried text in any of rows `first` to `end`.
  [[nodiscard]] size_t longest_text(int64_t first, int64_t end) const;

 private:
  struct Carried {
    int64_t first_row;
    std::shared_ptr<const TextCells> cells;
  };

  [[nodiscard]] const Carried& carried_at(int64_t row) const;
  void add_to(ByteQueue& queue, const Bytes& bytes);
  void list_knots(int64_t first, int64_t count);

  Allocate allocate_;
  cpu::Threads* threads_;
  size_t row_bytes_;
  int64_t carried_columns_;
  ByteQueue kept_;
  int64_t kept_rows_ = 0;
  Bytes fresh_;
  int64_t fresh_rows_ = 0;
  bool is_kept_on_device_ = false;
  bool is_fresh_on_device_ = false;
  ByteQueue times_;
  int64_t first_knot_ = 0;
  std::deque<Carried> carried_;
};

}  // namespace sig
