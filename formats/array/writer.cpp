#include <algorithm>
#include <utility>

#include "formats/array/layout.h"
#include "formats/binary/dropped.h"
#include "kernels/arrays/array.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

[[noreturn]] void refuse_cell(Location where, const std::string& cell, const Dtype& dtype) {
  throw Error(std::move(where),
              "{} is missing, or no integer that the dtype '{}' holds; give `output-type=f64`", cell,
              dtype.description());
}

// Writes rows as a matrix, or as the 1-D array that they came from.
class PlainArrayWriter : public Writer {
 public:
  PlainArrayWriter(std::unique_ptr<ArraySink> sink, const Schema& schema, Reporter& reporter)
      : sink_(std::move(sink)),
        reporter_(reporter),
        dtype_(schema),
        columns_(schema.columns),
        is_column_(plain_array_of(schema) == PlainArray::column && columns_ == 1),
        may_be_row_(plain_array_of(schema) == PlainArray::row) {}

  void finish() override {
    if (only_row_.size > 0) {
      sink_->write({columns_}, {{0}, {columns_}}, only_row_);
      sink_->finish({columns_});
    } else {
      sink_->finish(is_column_ ? Shape{rows_} : Shape{rows_, columns_});
    }
    spacing_.summarize(reporter_);
  }

 private:
  [[nodiscard]] bool holds_long_integers() const override { return dtype_.needs_converting(); }

  void write_rows(const Schema& schema, const Rows& rows) override {
    spacing_.pass(schema, rows, [&](const Rows& even) {
      const Bytes cells = dtype_.store(even);
      const auto stored = static_cast<int64_t>(cells.size / dtype_.size());
      const int64_t whole_rows = stored / columns_;
      if (whole_rows > 0) add(cells.slice(0, whole_rows * columns_ * dtype_.size()), whole_rows);
      if (whole_rows == even.count) return;
      refuse_cell(
          even.lines ? at(even.describe(whole_rows)) : at(fmt::format("row {} of the output", rows_ + 1)),
          schema.describe_column(stored % columns_), dtype_);
    });
  }

  void add(const Bytes& cells, int64_t count) {
    if (std::exchange(may_be_row_, false) && count == 1) {
      only_row_ = cells;
      return;
    }
    if (only_row_.size > 0) append(std::exchange(only_row_, {}), 1);
    append(cells, count);
  }

  void append(const Bytes& cells, int64_t count) {
    const int64_t first = std::exchange(rows_, rows_ + count);
    is_column_ ? sink_->write({rows_}, {{first}, {count}}, cells)
               : sink_->write({rows_, columns_}, {{first, 0}, {count, columns_}}, cells);
  }

  std::unique_ptr<ArraySink> sink_;
  Reporter& reporter_;
  Dtype dtype_;
  int64_t columns_;
  bool is_column_;
  bool may_be_row_;
  Bytes only_row_;  // Held back, since it is a 1-D array unless another follows.
  int64_t rows_ = 0;
  EvenSpacing spacing_{Message("write CSV")};
};

// Puts rows back into the array that an ArrayLayout describes. Only the length of its axis may have changed.
class LayoutWriter : public Writer {
 public:
  LayoutWriter(std::unique_ptr<ArraySink> sink, const Schema& schema, ArrayLayout layout, Reporter& reporter)
      : sink_(std::move(sink)),
        reporter_(reporter),
        dtype_(schema),
        layout_(std::move(layout)),
        row_bytes_(schema.columns * static_cast<int64_t>(dtype_.size())) {
    if (layout_.width > 0 && schema.columns != layout_.width) refuse_rows();
    layout_.shape[layout_.axis] = layout_.width > 0 ? 0 : schema.columns;
  }

  void finish() override {
    layout_.width > 0 ? end_part() : write_held();
    if (layout_.length() > 0 && next_signal_ < layout_.signals()) refuse_rows();
    sink_->finish(layout_.shape);
    reporter_.summarize("shape " + describe(layout_.shape));
    spacing_.summarize(reporter_);
  }

 private:
  [[nodiscard]] bool holds_long_integers() const override { return dtype_.needs_converting(); }

  [[noreturn]] static void refuse_rows() {
    throw Error(
        "the rows no longer fill the array, as all its signals must keep one length; leave out `gaps=drop`, "
        "`by` and `pivot`");
  }

  void write_rows(const Schema& schema, const Rows& rows) override {
    if (rows.count == 0) return;
    if (layout_.width > 0 && rows.offset < next_offset_) end_part();
    next_offset_ = rows.offset + rows.count;
    if (layout_.width == 0 || next_signal_ == 0) spacing_.check(schema, rows);
    const Bytes cells = dtype_.store(rows);
    if (static_cast<int64_t>(cells.size) < rows.count * row_bytes_)
      refuse_cell({}, "a cell of the result", dtype_);
    held_.push_back(cells);
    held_rows_ += rows.count;
    if (held_rows_ >= rows_to_gather()) write_held();
    if (held_rows_ * row_bytes_ > kMostFirstPartBytes)
      throw Error(
          "the signals grow more than a thousandfold, which along this axis takes too much memory; resample "
          "in two steps");
  }

  // Rows are gathered so that the file is written in long runs.
  [[nodiscard]] int64_t rows_to_gather() const {
    if (layout_.width == 0) return layout_.signals_at_once(1, dtype_.size());
    if (layout_.width <= layout_.interleaved()) return 1;
    // Where signals follow one another, the second has no place until the first has ended.
    return next_signal_ == 0 ? INT64_MAX : kMostGatheredBytes / row_bytes_;
  }

  void write_held() {
    if (held_rows_ == 0) return;
    const int64_t count = std::exchange(held_rows_, 0);
    const Bytes rows = join(std::exchange(held_, {}), count * row_bytes_);
    IndexRange which{next_signal_, count};
    IndexRange along{0, layout_.length()};
    if (layout_.width == 0) {
      next_signal_ += count;
    } else {
      which.count = std::min(layout_.width, layout_.signals() - next_signal_);
      along = {std::exchange(part_rows_, part_rows_ + count), count};
      if (next_signal_ == 0) layout_.shape[layout_.axis] = part_rows_;
    }
    if (which.count <= 0 || which.first + which.count > layout_.signals() || part_rows_ > layout_.length())
      refuse_rows();
    layout_.for_each_box(which, along, rows, dtype_.size(), [&](const Box& box, const Array& in_rows) {
      if (in_rows.is_dense()) return sink_->write(layout_.shape, box, in_rows.bytes());
      const Bytes cells = allocate_bytes(in_rows.count() * dtype_.size());
      copy_cells(view_cells(cells, dtype_.size(), box.count), in_rows);
      sink_->write(layout_.shape, box, cells);
    });
  }

  void end_part() {
    write_held();
    if (std::exchange(part_rows_, 0) != layout_.length()) refuse_rows();
    next_signal_ += layout_.width;
  }

  static Bytes join(const std::vector<Bytes>& pieces, size_t size) {
    if (pieces.size() == 1) return pieces.front();
    Bytes joined = allocate_bytes(size);
    std::byte* to = joined.data;
    for (const Bytes& piece : pieces) to = std::copy_n(piece.data, piece.size, to);
    return joined;
  }

  static constexpr int64_t kMostGatheredBytes = 16 << 20;
  static constexpr int64_t kMostFirstPartBytes = int64_t{1} << 30;

  std::unique_ptr<ArraySink> sink_;
  Reporter& reporter_;
  Dtype dtype_;
  ArrayLayout layout_;  // Of the result. In parts, its axis grows until the first part ends.
  int64_t row_bytes_;
  std::vector<Bytes> held_;
  int64_t held_rows_ = 0;
  int64_t next_signal_ = 0;  // The first of the held rows.
  int64_t part_rows_ = 0;    // Those of this part that have been written.
  int64_t next_offset_ = INT64_MIN;
  EvenSpacing spacing_{Message("give `rate`, `every` or `ratio`")};
};

}  // namespace

std::unique_ptr<Writer> make_array_writer(std::unique_ptr<ArraySink> sink, const Schema& schema,
                                          const WriteContext& context) {
  if (auto layout = layout_of(schema))
    return std::make_unique<LayoutWriter>(std::move(sink), schema, std::move(*layout), context.reporter);
  return std::make_unique<PlainArrayWriter>(std::move(sink), schema, context.reporter);
}

}  // namespace sig
