#include "formats/binary/npy.h"

#include <algorithm>
#include <array>
#include <utility>

#include "formats/array/reader.h"
#include "formats/binary/column_major.h"
#include "formats/binary/dropped.h"
#include "formats/binary/npy_boxes.h"
#include "formats/binary/npy_dtype.h"
#include "formats/binary/npy_header.h"
#include "formats/binary/records.h"
#include "kernels/arrays/array.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

void warn_of_extra_bytes(Reporter& reporter) {
  reporter.warn(Code::left_out,
                "more bytes follow the array and are not read; the file may hold several arrays");
}

// Compares the size of the file, if that is known, with what the header claims.
void check_npy_size(const NpyHeader& header, Int128 claimed, const ReadContext& context) {
  const std::optional<int64_t> size = context.source.size();
  if (!size) return;
  const int64_t held = *size - header.size;
  if (claimed > held) {
    throw Error("the header claims shape {}, or {} bytes, but the file holds {}; it is cut off or damaged",
                describe(header.shape), Rational(claimed).to_string(), held);
  }
  if (claimed < held) warn_of_extra_bytes(context.reporter);
}

// Reads the rows of a 1-D or 2-D array, which may also arrive live.
class NpyReader : public Reader {
 public:
  NpyReader(const ReadContext& context, const NpyHeader& header, const ArrayPlan& plan)
      : context_(context),
        dtype_(header.dtype),
        schema_(plan.schema),
        start_(header.size),
        rows_(plan.rows()),
        stored_row_bytes_(schema_.columns * static_cast<int64_t>(dtype_.size())),
        records_(context, stored_row_bytes_) {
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
      if (!context_.source.size() && context_.source.read(extra) > 0) warn_of_extra_bytes(context_.reporter);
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

std::unique_ptr<Reader> make_npy_reader(const Settings& settings, const ReadContext& context) {
  const NpyHeader header = read_npy_header(context.source);
  const ArrayInfo info{header.shape, Dtype(header.dtype), header.fortran_order};
  const ArrayPlan plan = plan_array(info, settings, context);
  check_npy_size(header, Int128{plan.layout.length()} * plan.layout.signals() * info.dtype.size(), context);
  if (plan.is_plain) return std::make_unique<NpyReader>(context, header, plan);
  return make_array_reader(make_npy_source(context.source, header, info.dtype.size()), info, settings,
                           context);
}

std::unique_ptr<Writer> make_npy_writer(const Settings& /*settings*/, const Schema& schema,
                                        const WriteContext& context) {
  if (!context.sink.can_rewrite()) {
    throw Error(
        "npy output must go to a file, because its header is written last; for a pipe, use "
        "`output-format=raw` or csv");
  }
  warn_of_carried_columns(schema, "npy", context.reporter);
  return make_array_writer(make_npy_sink(schema, context), schema, context);
}

}  // namespace

FileFormat npy_format() {
  FileFormat format;
  format.name = "npy";
  format.media_type = "application/x-npy";
  format.extensions = {".npy"};
  format.read_properties = {input_rate_property()};
  format.check_read = [](const Settings& settings) { input_rate(settings); };
  format.make_reader = make_npy_reader;
  format.holds_arrays = true;
  format.make_writer = make_npy_writer;
  return format;
}

}  // namespace sig
