#include "formats/binary/raw.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "formats/binary/dropped.h"
#include "formats/binary/records.h"
#include "formats/io/arrival.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

constexpr size_t kStampBytes = sizeof(int64_t);

Schema schema_of(const Settings& settings) {
  const auto type = sample_type_named(settings.text("type"));
  if (!type) throw UsageError("raw input needs a sample type: give `type`, or an extension such as .f32");
  Schema schema;
  schema.type = *type;
  schema.columns = settings.integer("columns");
  const bool stamps_arrivals = stamps_pieces(settings.text("time"));
  if (settings.flag("stamped") || stamps_arrivals) schema.time.timing = Timing::stamped;
  if (stamps_arrivals && input_rate(settings))
    throw UsageError("give `time={}` or `input-rate`, not both", settings.text("time"));
  set_input_rate(settings, schema);
  return schema;
}

class RawReader : public Reader {
 public:
  RawReader(const Settings& settings, ReadContext context)
      : context_(std::move(context)),
        schema_(schema_of(settings)),
        stamped_(settings.flag("stamped")),
        record_bytes_(schema_.row_bytes() + (stamped_ ? kStampBytes : 0)),
        records_(context_, record_bytes_) {
    const std::string& time = settings.text("time");
    if (!stamps_pieces(time)) return;
    arrival_.emplace(context_, time);
    schema_.time.is_arrival = time == kArrival;
    context_.source.read_by_piece();
    context_.reporter.summarize(describe_stamps(time));
  }

  Schema open() override {
    const auto size = context_.source.size();
    if (size && !context_.source.is_live()) check_end(*size / record_bytes_, *size % record_bytes_);
    return schema_;
  }

  std::optional<Rows> next() override {
    int64_t most = rows_in_buffer(context_, record_bytes_);
    // Asking for one record more than remains detects the end of the file, and any bytes left over.
    if (const auto whole = length()) most = std::clamp<int64_t>(*whole - next_row_ + 1, 1, most);
    const Bytes block = records_.read(most, stamped_ ? allocate_bytes : context_.allocate);
    if (block.size == 0) {
      check_end(next_row_, records_.left_over());
      return std::nullopt;
    }
    Rows rows;
    rows.count = static_cast<int64_t>(block.size / record_bytes_);
    rows.offset = std::exchange(next_row_, next_row_ + rows.count);
    rows.values = block;
    if (stamped_) take_stamps_out(rows);
    if (arrival_) {
      rows.times = allocate_bytes(rows.count * kStampBytes);
      arrival_->stamp(rows.times.as<int64_t>(), context_.source.last_piece());
    }
    return rows;
  }

  [[nodiscard]] std::optional<int64_t> length() const override {
    const auto size = context_.source.size();
    return size ? std::optional<int64_t>(*size / record_bytes_) : std::nullopt;
  }

  void seek(int64_t row) override {
    records_.seek(row * static_cast<int64_t>(record_bytes_));
    next_row_ = row;
  }

 private:
  // Bytes left over in a file most often mean a wrong layout, and so wrong numbers in every row.
  void check_end(int64_t whole_rows, size_t left_over) const {
    if (left_over == 0) return;
    const Location where = at_row(whole_rows + 1);
    const Message cause("the input ends after {} of the {} bytes of a row", left_over, record_bytes_);
    if (!context_.source.is_live())
      throw Error(where, "{}; it is cut off, or `type`, `columns` or `stamped` is wrong", cause);
    context_.reporter.warn(Code::left_out, where,
                           "{}, which is dropped; check `type`, `columns` and `stamped`", cause);
  }

  void take_stamps_out(Rows& rows) const {
    const Bytes block = std::exchange(rows.values, context_.allocate(rows.count * schema_.row_bytes()));
    if (schema_.time.timing == Timing::stamped) rows.times = allocate_bytes(rows.count * kStampBytes);
    const size_t row_bytes = schema_.row_bytes();
    for (int64_t row = 0; row < rows.count; ++row) {
      const std::byte* record = block.data + row * record_bytes_;
      if (rows.times.size > 0) std::memcpy(rows.times.data + row * kStampBytes, record, kStampBytes);
      std::memcpy(rows.values.data + row * row_bytes, record + kStampBytes, row_bytes);
    }
  }

  ReadContext context_;
  Schema schema_;
  bool stamped_;
  size_t record_bytes_;
  Records records_;
  std::optional<ArrivalStamper> arrival_;
  int64_t next_row_ = 0;
};

class RawWriter : public Writer {
 public:
  explicit RawWriter(const WriteContext& context) : context_(context) {}

  void write_rows(const Schema& schema, const Rows& rows) override {
    spacing_.pass(schema, rows, [this](const Rows& even) { context_.sink.write(even.values); });
  }
  void finish() override { spacing_.summarize(context_.reporter); }

 private:
  WriteContext context_;
  EvenSpacing spacing_{Message("keep them with `stamped`")};
};

// Calls `f` with each row and its time, rounded to the nanosecond. Exact, with no fraction to reduce per row.
template <class F>
void for_each_stamp(const Schema& schema, const Rows& rows, F&& f) {
  const Rational tick = schema.time.tick() * 1'000'000'000;
  if (schema.time.timing == Timing::stamped) {
    const auto stamps = rows.times.as<const int64_t>();
    for (int64_t row = 0; row < rows.count; ++row) {
      f(row, tick.den() == 1 ? stamps[row] * tick.num() : Rational(stamps[row], tick.den()).round());
    }
    return;
  }
  const Rational step = schema.time.step() * tick;
  const Rational first = time_of(schema, rows, 0) * tick + Rational(1, 2);
  const Int128 whole_step = step.floor();
  const Int128 part_step = step.num() % step.den();
  Int128 whole = first.floor();
  Int128 part = ((first - whole) * step.den()).floor();
  for (int64_t row = 0; row < rows.count; ++row) {
    f(row, whole);
    part += part_step;
    whole += whole_step + (part >= step.den() ? 1 : 0);
    if (part >= step.den()) part -= step.den();
  }
}

bool has_finer_times_than_nanoseconds(const Schema& schema, const Rows& rows) {
  if (schema.time.timing == Timing::regular) return schema.time.rate > 1'000'000'000;
  const auto ticks = static_cast<int64_t>((schema.time.tick() * 1'000'000'000).den());
  return ticks > 1 &&
         std::ranges::any_of(rows.times.as<const int64_t>(), [&](int64_t t) { return t % ticks != 0; });
}

class StampedRawWriter : public Writer {
 public:
  explicit StampedRawWriter(const WriteContext& context) : context_(context) {}

  void write_rows(const Schema& schema, const Rows& rows) override {
    if (schema.time.timing == Timing::none) throw Error("`stamped` needs rows with times; give `input-rate`");
    if (!warned_ && has_finer_times_than_nanoseconds(schema, rows)) {
      warned_ = true;
      context_.reporter.warn(Code::inaccurate,
                             "raw stamps are whole nanoseconds, so finer times are rounded");
    }
    const size_t row_bytes = schema.row_bytes();
    const Bytes block = allocate_bytes(rows.count * (kStampBytes + row_bytes));
    for_each_stamp(schema, rows, [&](int64_t row, Int128 time) {
      const auto stamp = static_cast<int64_t>(time);
      if (stamp != time) throw Error(at(rows.describe(row)), "the time does not fit an int64 of nanoseconds");
      std::byte* record = block.data + row * (kStampBytes + row_bytes);
      std::memcpy(record, &stamp, kStampBytes);
      std::memcpy(record + kStampBytes, rows.values.data + row * row_bytes, row_bytes);
    });
    context_.sink.write(block);
  }
  void finish() override {}

 private:
  WriteContext context_;
  bool warned_ = false;
};

std::unique_ptr<Writer> make_writer(const Settings& settings, const Schema& schema,
                                    const WriteContext& context) {
  warn_of_carried_columns(schema, "raw", context.reporter);
  if (settings.flag("stamped")) return std::make_unique<StampedRawWriter>(context);
  return std::make_unique<RawWriter>(context);
}

}  // namespace

FileFormat raw_format() {
  const Property stamped = Property::flag("stamped", "An int64 of nanoseconds leads each raw record");
  FileFormat format;
  format.name = "raw";
  format.media_type = "application/octet-stream";
  format.extensions = {".raw", ".bin"};
  for (const std::string& type : sample_type_names()) format.extensions.push_back("." + type);
  format.read_properties = {Property::sample_type("type", "The sample type of the input"),
                            Property::integer("columns", "Samples in each raw row", 1, 1, kMaxColumns),
                            stamped, input_rate_property(),
                            Property::text("time", "arrival: stamp live rows as they come")};
  format.check_read = [](const Settings& settings) { schema_of(settings); };
  format.make_reader = [](const Settings& settings, const ReadContext& context) -> std::unique_ptr<Reader> {
    return std::make_unique<RawReader>(settings, context);
  };
  format.write_properties = {stamped};
  format.make_writer = make_writer;
  return format;
}

}  // namespace sig
