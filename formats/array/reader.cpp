#include "formats/array/reader.h"

#include <algorithm>
#include <utility>

#include "formats/binary/records.h"
#include "kernels/arrays/array.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

// Divides `count` into equal parts of at most `most`, and returns their size.
int64_t even_share(int64_t count, int64_t most) {
  const int64_t parts = (count + most - 1) / most;
  return (count + parts - 1) / parts;
}

// The signals in a part. A resampler holds a window of each, so their number is limited. Short signals that
// follow one another in the file are gathered, so that the rows are wide enough to be fast.
int64_t part_width(const ArrayLayout& layout, size_t cell_bytes) {
  constexpr int64_t kWidest = 16384;
  constexpr int64_t kGatheredBytes = 1 << 20;
  const int64_t together = layout.interleaved();
  if (together > kWidest) return even_share(together, kWidest);
  const int64_t bytes = layout.length() * together * static_cast<int64_t>(cell_bytes);
  return together * even_share(layout.signals() / together,
                               std::clamp<int64_t>(kGatheredBytes / bytes, 1, kWidest / together));
}

void check_shape(const Shape& shape, ReadHint hint) {
  constexpr size_t kMostDimensions = 64;
  if (shape.empty() || shape.size() > (hint == ReadHint::points ? 2 : kMostDimensions)) {
    throw Error("the array has {} dimensions, shape {:.80}; reshape it to (rows, columns)", shape.size(),
                describe(shape));
  }
  if (std::ranges::count(shape, 0) > 0) throw Error("there are no rows: the shape is {}", describe(shape));
}

void check_cell_count(const Shape& shape) {
  Int128 cells = 1;
  for (const int64_t length : shape) {
    cells *= length;
    if (cells > Int128{1} << 58)
      throw Error("the shape {:.200} has more cells than a file can hold", describe(shape));
  }
}

// Whether the rows of the array as it is suit the work. Down the rows of a matrix, regrid takes the first
// column for the knots, as it does in a table.
bool needs_no_layout(const Shape& shape, int axis, const ReadContext& context) {
  if (shape.size() != 2) return shape.size() == 1;
  return context.hint == ReadHint::regrid ? axis == 1 || context.axis == 0 : axis == 0;
}

void refuse_selection(const Settings& settings, const Shape& shape) {
  for (const char* name : {"select", "where", "time"}) {
    if (settings.has(name) && !settings.text(name).empty() && settings.text(name) != "none")
      throw Error("`{}` needs rows and columns, and this works along an axis of the shape {}", name,
                  describe(shape));
  }
}

class ArrayReader : public Reader {
 public:
  ArrayReader(std::unique_ptr<ArraySource> source, const Dtype& dtype, ArrayPlan plan,
              const ReadContext& context)
      : source_(std::move(source)), dtype_(dtype), plan_(std::move(plan)), context_(context) {}

  Schema open() override { return plan_.schema; }

  // Rows in several parts have no duration, and cannot be sought by time.
  [[nodiscard]] std::optional<int64_t> length() const override {
    const bool has_parts = plan_.layout.width > 0 && plan_.layout.width < plan_.layout.signals();
    return has_parts && plan_.schema.time.timing != Timing::none ? std::nullopt : std::optional(plan_.rows());
  }
  void seek(int64_t row) override { next_row_ = row; }

  std::optional<Rows> next() override {
    if (next_row_ >= plan_.rows()) return std::nullopt;
    const ArrayLayout& layout = plan_.layout;
    const int64_t most = rows_in_buffer(context_, plan_.schema.row_bytes());
    Rows rows;
    if (layout.width == 0) {
      rows.offset = next_row_;
      rows.count = std::min(layout.signals_at_once(most, dtype_.size()), layout.signals() - next_row_);
      read({rows.offset, rows.count}, {0, layout.length()}, rows);
    } else {
      const int64_t first_signal = next_row_ / layout.length() * layout.width;
      const bool is_gathered = layout.width > layout.interleaved();
      rows.offset = next_row_ % layout.length();
      rows.count = std::min(is_gathered ? INT64_MAX : most, layout.length() - rows.offset);
      read({first_signal, std::min(layout.width, layout.signals() - first_signal)}, {rows.offset, rows.count},
           rows);
    }
    next_row_ += rows.count;
    return rows;
  }

 private:
  void read(IndexRange which, IndexRange along, Rows& rows) {
    const size_t cell = dtype_.size();
    const size_t size = rows.count * plan_.schema.columns * cell;
    rows.values = dtype_.needs_converting() ? allocate_bytes(size) : context_.allocate(size);
    if (which.count < plan_.layout.width) std::ranges::fill(rows.values.as<std::byte>(), std::byte{0});
    plan_.layout.for_each_box(which, along, rows.values, cell, [&](const Box& box, const Array& in_rows) {
      if (in_rows.is_dense()) return source_->read(box, in_rows.bytes());
      const Bytes cells = allocate_bytes(in_rows.count() * cell);
      source_->read(box, cells);
      copy_cells(in_rows, view_cells(cells, cell, box.count));
    });
    dtype_.make_native(rows.values);
    if (dtype_.needs_converting())
      dtype_.load(std::exchange(rows.values, context_.allocate(rows.count * plan_.schema.row_bytes())), rows);
  }

  std::unique_ptr<ArraySource> source_;
  Dtype dtype_;
  ArrayPlan plan_;
  ReadContext context_;
  int64_t next_row_ = 0;  // Counted through all parts.
};

}  // namespace

int64_t ArrayPlan::rows() const {
  return layout.width == 0 ? layout.signals() : ((layout.signals() - 1) / layout.width + 1) * layout.length();
}

ArrayPlan plan_array(const ArrayInfo& info, const Settings& settings, const ReadContext& context) {
  const Shape& shape = info.shape;
  check_shape(shape, context.hint);
  if (shape.size() > 2) check_cell_count(shape);
  const bool by_rows = context.hint == ReadHint::regrid;
  const int axis =
      Array{{}, nullptr, kHost, {}, shape, {}}.axis_index(context.axis.value_or(by_rows ? -1 : 0));
  ArrayPlan plan{{}, {shape, axis}, needs_no_layout(shape, axis, context)};
  ArrayLayout& layout = plan.layout;
  plan.schema.notes = info.notes;
  if (plan.is_plain || !context.axis) {
    // Without an axis to work along, all axes but one are flattened.
    layout.axis = by_rows ? static_cast<int>(shape.size()) - 1 : 0;
    layout.width = by_rows ? 0 : layout.signals();
    store_plain_array(
        shape.size() > 1 ? PlainArray::matrix : (by_rows ? PlainArray::row : PlainArray::column),
        plan.schema);
  } else {
    check_cell_count(shape);
    refuse_selection(settings, shape);
    layout.is_fortran = info.is_fortran;
    layout.width = by_rows ? 0 : part_width(layout, info.dtype.size());
    store_layout(layout, plan.schema);
  }
  plan.schema.columns = by_rows ? layout.length() : layout.width;
  check_columns(plan.schema.columns);
  info.dtype.describe(plan.schema);
  set_input_rate(settings, plan.schema);
  return plan;
}

std::unique_ptr<Reader> make_array_reader(std::unique_ptr<ArraySource> source, const ArrayInfo& info,
                                          const Settings& settings, const ReadContext& context) {
  ArrayPlan plan = plan_array(info, settings, context);
  check_cell_count(info.shape);
  if (!plan.is_plain) context.reporter.summarize("shape " + describe(info.shape));
  return std::make_unique<ArrayReader>(std::move(source), info.dtype, std::move(plan), context);
}

}  // namespace sig
