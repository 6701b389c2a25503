#include "formats/binary/npy.h"

#include <algorithm>
#include <array>
#include <utility>

#include "formats/binary/column_major.h"
#include "formats/binary/dropped.h"
#include "formats/binary/npy_dtype.h"
#include "formats/binary/npy_header.h"
#include "formats/binary/records.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

// The key of Schema::notes that says what a 1-D array was read as: "row" or "column".
constexpr const char* kOneDimension = "npy-1d";

class NpyReader : public Reader {
 public:
  NpyReader(const Settings& settings, const ReadContext& context, const NpyHeader& header)
      : context_(context),
        dtype_(header.dtype),
        schema_(schema_of(header)),
        start_(header.size),
        rows_(is_one_row(header) ? 1 : header.shape[0]),
        stored_row_bytes_(schema_.columns * static_cast<int64_t>(dtype_.size())),
        records_(context, stored_row_bytes_) {
    set_input_rate(settings, schema_);
    if (const auto size = context.source.size()) check_size(header, *size - start_);
    if (header.fortran_order && rows_ > 1 && schema_.columns > 1) {
      by_columns_.emplace(context.source, ColumnMajor::Layout{start_, rows_, schema_.columns,
                                                              static_cast<int64_t>(dtype_.size())});
    }
  }

  Schema open() override { return schema_; }
  [[nodiscard]] std::optional<int64_t> length() const override { return rows_; }

  std::optional<Rows> next() override {
    if (next_row_ == rows_) {
      std::array<std::byte, 1> extra{};
      if (!context_.source.size() && context_.source.read(extra) > 0) warn_of_extra_bytes();
      return std::nullopt;
    }
    const int64_t most = std::min(rows_in_buffer(context_, schema_.row_bytes()), rows_ - next_row_);
    const Allocate allocate = dtype_.needs_converting() ? allocate_bytes : context_.allocate;
    Rows rows;
    rows.values = by_columns_ ? by_columns_->read(next_row_, most, allocate) : records_.read(most, allocate);
    rows.count = static_cast<int64_t>(rows.values.size) / stored_row_bytes_;
    if (rows.count == 0)
      throw Error(at_row(next_row_ + 1), "the data is cut off; the header gives {} rows", rows_);
    rows.offset = std::exchange(next_row_, next_row_ + rows.count);
    dtype_.make_native(rows.values);
    if (dtype_.needs_converting())
      dtype_.load(std::exchange(rows.values, context_.allocate(rows.count * schema_.row_bytes())), rows);
    return rows;
  }

  void seek(int64_t row) override {
    records_.seek(start_ + row * stored_row_bytes_);
    next_row_ = row;
  }

 private:
  [[nodiscard]] bool is_one_row(const NpyHeader& header) const {
    return header.shape.size() == 1 && context_.hint == ReadHint::regrid;
  }

  [[nodiscard]] Schema schema_of(const NpyHeader& header) const {
    const std::vector<int64_t>& shape = header.shape;
    if (shape.empty() || shape.size() > 2) {
      throw Error("the array has {} dimensions, shape {:.80}; reshape it to (rows, columns)", shape.size(),
                  describe_shape(shape));
    }
    if (std::ranges::count(shape, 0) > 0)
      throw Error("there are no rows: the shape is {}", describe_shape(shape));
    Schema schema;

    schema.columns = shape.size() == 2 || is_one_row(header) ? shape.back() : 1;
    check_columns(schema.columns);
    dtype_.describe(schema);
    if (shape.size() == 1) schema.notes[kOneDimension] = is_one_row(header) ? "row" : "column";
    return schema;
  }

  void check_size(const NpyHeader& header, int64_t held) const {
    const Int128 claimed = Int128{rows_} * stored_row_bytes_;
    if (claimed > held) {
      throw Error("the header claims shape {}, or {} bytes, but the file holds {}; it is cut off or damaged",
                  describe_shape(header.shape), Rational(claimed).to_string(), held);
    }
    if (claimed < held) warn_of_extra_bytes();
  }

  void warn_of_extra_bytes() const {
    context_.reporter.warn(Code::left_out,
                           "more bytes follow the array and are not read; the file may hold several arrays");
  }

  ReadContext context_;
  Dtype dtype_;
  Schema schema_;
  int64_t start_;
  int64_t rows_;
  int64_t stored_row_bytes_;
  Records records_;
  std::optional<ColumnMajor> by_columns_;
  int64_t next_row_ = 0;
};

class NpyWriter : public Writer {
 public:
  NpyWriter(const Schema& schema, const WriteContext& context)
      : context_(context), dtype_(schema), columns_(schema.columns) {
    if (!context.sink.can_rewrite()) {
      throw Error(
          "npy output must go to a file, because its header is written last; for a pipe, use "
          "`output-format=raw` or csv");
    }
    warn_of_carried_columns(schema, "npy", context.reporter);
    if (schema.notes.contains(kOneDimension)) one_dimension_ = schema.notes.at(kOneDimension);
    // Unless live, the header claims INT64_MAX rows until finish(), so readers reject an unfinished file.
    context.sink.write(make_npy_header(dtype_.description(), {context.is_live ? 0 : INT64_MAX, columns_}));
  }

  void write_rows(const Schema& schema, const Rows& rows) override {
    spacing_.pass(schema, rows, [&](const Rows& even) {
      const Bytes cells = dtype_.store(even);
      const auto stored = static_cast<int64_t>(cells.size / dtype_.size());
      const int64_t whole_rows = stored / columns_;
      context_.sink.write(cells.slice(0, whole_rows * columns_ * dtype_.size()));
      rows_ += whole_rows;
      if (context_.is_live) context_.sink.rewrite_start(make_npy_header(dtype_.description(), shape()));
      if (whole_rows == even.count) return;
      throw Error(
          even.lines ? at(even.describe(whole_rows)) : at(fmt::format("row {} of the output", rows_ + 1)),
          "{} is missing, or no integer that the dtype '{}' holds; give `output-type=f64`",
          schema.describe_column(stored % columns_), dtype_.description());
    });
  }

  void finish() override {
    context_.sink.rewrite_start(make_npy_header(dtype_.description(), shape()));
    spacing_.summarize(context_.reporter);
  }

 private:
  [[nodiscard]] bool holds_long_integers() const override { return dtype_.needs_converting(); }

  [[nodiscard]] std::vector<int64_t> shape() const {
    if (one_dimension_ == "column" && columns_ == 1) return {rows_};
    if (one_dimension_ == "row" && rows_ == 1) return {columns_};
    return {rows_, columns_};
  }

  WriteContext context_;
  Dtype dtype_;
  int64_t columns_;
  int64_t rows_ = 0;
  std::string one_dimension_;
  EvenSpacing spacing_{Message("write CSV")};
};

}  // namespace

FileFormat npy_format() {
  FileFormat format;
  format.name = "npy";
  format.media_type = "application/x-npy";
  format.extensions = {".npy"};
  format.read_properties = {input_rate_property()};
  format.check_read = [](const Settings& settings) { input_rate(settings); };
  format.make_reader = [](const Settings& settings, const ReadContext& context) -> std::unique_ptr<Reader> {
    return std::make_unique<NpyReader>(settings, context, read_npy_header(context.source));
  };
  format.make_writer = [](const Settings&, const Schema& rows,
                          const WriteContext& context) -> std::unique_ptr<Writer> {
    return std::make_unique<NpyWriter>(rows, context);
  };
  return format;
}

}  // namespace sig
