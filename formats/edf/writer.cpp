#include "formats/edf/writer.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "formats/audio/bytes.h"
#include "formats/binary/dropped.h"
#include "formats/edf/annotation_queue.h"
#include "formats/edf/output_header.h"
#include "kernels/base/error.h"

namespace sig::edf {
namespace {

Source source_of(const Schema& schema) {
  std::optional<Source> source = load_source(schema);
  if (!source || schema.type.is_complex()) {
    throw Error(
        "EDF and BDF are written only from EDF or BDF, whose header gives each signal its range; "
        "write a table, npy or WAV");
  }
  return std::move(*source);
}

// Stamped rows are the source's own, from a discontinuous file, or else fail the check of their spacing.
Rational rate_of(const Schema& schema, const Source& source) {
  if (schema.time.timing == Timing::regular) return schema.time.rate;
  if (schema.time.timing == Timing::none || source.header.duration == 0 || source.samples <= 0)
    throw Error("EDF needs rows at a steady rate; resample with `rate`");
  return source.samples / source.header.duration;
}

// Cuts rows into data records. A gap in the rows ends a run of records, and makes the file discontinuous.
class RecordWriter : public Writer {
 public:
  RecordWriter(bool is_bdf, const Schema& schema, const WriteContext& context)
      : context_(context),
        source_(source_of(schema)),
        rate_(rate_of(schema, source_)),
        header_(output_header(source_.header, is_bdf, schema, rate_, context.reporter)),
        samples_(header_.signals[0].samples),
        duration_(to_int64((header_.duration * kSecond).num())),
        has_new_rows_(schema.has_new_rows) {
    if (!context.sink.can_rewrite())
      throw Error("EDF needs an output that can seek, as its header is written last; give -o FILE");
    warn_of_carried_columns(schema, "EDF", context.reporter);
    const int32_t limit = 1 << (8 * header_.sample_bytes() - 1);
    for (const Signal& signal : header_.signals) {
      Calibration& scale = scales_.emplace_back(signal.calibration().value_or(Calibration()));
      // A source may exceed the range that it states, and a copy keeps such samples.
      scale.least = std::clamp(has_new_rows_ ? scale.least : -limit, -limit, limit - 1);
      scale.most = std::clamp(has_new_rows_ ? scale.most : limit, -limit, limit - 1);
    }
  }

  [[nodiscard]] bool keeps_chunks() const override { return true; }
  void write_chunk(const PassthroughChunk& chunk) override {
    annotations_.add({chunk.bytes.as<const char>().data(), chunk.bytes.size});
  }

  void finish() override {
    if (!run_start_) throw Error("the result has no rows");
    pad_record();
    // An annotation may mark the very end. A copy keeps later ones too.
    const int64_t end = record_onset() + duration_ - shift();
    close_record(has_new_rows_ ? end + 1 : INT64_MAX);
    flush();
    write_header();
    Reporter& reporter = context_.reporter;
    annotations_.report(reporter, has_new_rows_ ? end : INT64_MAX);
    if (padding_ > 0) {
      reporter.warn(Code::inaccurate, "EDF holds whole data records of {} s, so the last row is repeated {}",
                    seconds_text(duration_), counted(padding_, "time", "times"));
    }
    if (clipped_ > 0) {
      reporter.warn(Code::inaccurate, "{} outside the physical range of the source's header, and clipped",
                    counted(clipped_, "value is", "values are"));
    }
  }

 private:
  static constexpr double kSlack = 0.01;  // How many steps a rounded timestamp may be off.

  void write_rows(const Schema& schema, const Rows& rows) override {
    const double steps_per_knot =
        (schema.time.timing == Timing::stamped ? rate_ * schema.time.tick() : rate_ / schema.time.rate)
            .to_double();
    const auto seconds_at = [&](int64_t row) {
      return time_of(schema, rows, row) * schema.time.tick() + source_.zero;
    };
    // The place of row `base` in the current run of records, in steps.
    int64_t base = 0;
    double base_place = run_start_ ? ((seconds_at(0) - *run_start_) * rate_).to_double() : 0;
    std::vector<double> values(schema.columns);
    for (int64_t row = 0; row < rows.count; ++row) {
      with_scalar(schema.type.scalar, [&]<class T>(T) {
        std::copy_n(&rows.values.as<const T>()[row * schema.columns], schema.columns, values.begin());
      });
      if (std::ranges::all_of(values, [](double value) { return std::isnan(value); })) continue;
      const double place =
          base_place + static_cast<double>(Int128{rows.knot(row)} - rows.knot(base)) * steps_per_knot;
      if (!run_start_ || std::abs(place - static_cast<double>(run_rows_)) > kSlack) {
        if (run_start_) end_run(place);
        start_run(seconds_at(base = row));
        base_place = 0;
      } else if (filled_ == samples_) {
        close_record(record_onset() + duration_ - shift());
      }
      add_row(schema, values);
    }
    flush();
    if (context_.is_live && records_ > 0) write_header();
  }

  [[nodiscard]] Location place_of_row() const { return at(fmt::format("row {} of the output", rows_ + 1)); }
  // Turns an onset in the source into one in the result.
  [[nodiscard]] int64_t shift() const {
    return to_int64(Int128{source_.header.start - header_.start} * kSecond);
  }
  [[nodiscard]] int64_t record_onset() const {
    return to_int64((*run_start_ * kSecond).round() - Int128{header_.start} * kSecond +
                    Int128{(run_rows_ - filled_) / samples_} * duration_);
  }

  void start_run(const Rational& seconds) {
    if (!run_start_) {
      const int64_t time = to_int64((seconds * kSecond).round());
      set_output_start(header_, source_.header, time);
      record_.resize(header_.record_bytes);
      output_ = format_header(header_);
      // Annotations from before the source's start are kept, unless the result starts later.
      const int64_t onset = to_int64(Int128{time} - Int128{source_.header.start} * kSecond);
      if (has_new_rows_ && onset >= kSecond) annotations_.drop_before(onset);
    }
    run_start_ = seconds;
    run_rows_ = 0;
  }

  void end_run(double next_place) {
    if (next_place < static_cast<double>(run_rows_ + samples_ - filled_) - kSlack) {
      throw Error(place_of_row(),
                  "the rows are not evenly spaced within a data record of {} s; write a table, "
                  "or resample with `rate` and `max-gap=none`",
                  seconds_text(duration_));
    }
    if (header_.kind == Header::plain)
      throw Error(place_of_row(), "the rows have a gap, which only EDF+ can hold; write a table");
    header_.kind = Header::discontinuous;
    pad_record();
    close_record(record_onset() + duration_ - shift());
  }

  [[nodiscard]] char* sample_at(size_t signal, int64_t index) {
    return &record_[header_.signals[signal].offset + index * header_.sample_bytes()];
  }

  void add_row(const Schema& schema, std::span<const double> values) {
    for (size_t column = 0; column < values.size(); ++column) {
      if (std::isnan(values[column])) {
        throw Error(place_of_row(), "{} is missing, which EDF cannot hold; write a table",
                    schema.describe_column(static_cast<int64_t>(column)));
      }
      const Calibration& scale = scales_[column];
      const double exact = std::nearbyint(values[column] / scale.gain - scale.offset);
      const auto digital = static_cast<int32_t>(std::clamp<double>(exact, scale.least, scale.most));
      clipped_ += digital != exact ? 1 : 0;
      char* to = sample_at(column, filled_);
      for (int i = 0; i < header_.sample_bytes(); ++i) to[i] = static_cast<char>(digital >> 8 * i);
    }
    ++filled_;
    ++run_rows_;
    ++rows_;
  }

  void pad_record() {
    for (; filled_ < samples_; ++filled_, ++run_rows_, ++padding_) {
      for (size_t column = 0; column < scales_.size(); ++column)
        std::memcpy(sample_at(column, filled_), sample_at(column, filled_ - 1), header_.sample_bytes());
    }
  }

  // Adds the annotations that start before `end`, in the source's time.
  void close_record(int64_t end) {
    if (header_.kind != Header::plain) {
      const size_t room = header_.signals.back().samples * header_.sample_bytes();
      std::string lists = format_annotation({record_onset(), std::nullopt, ""});
      annotations_.fill(lists, room, end, shift());
      lists.resize(room, '\0');
      lists.copy(sample_at(scales_.size(), 0), room);
    }
    if (++records_ > 99'999'999) throw Error("EDF holds at most 99,999,999 data records");
    output_ += record_;
    filled_ = 0;
  }

  void flush() { context_.sink.write(text_as_bytes(std::exchange(output_, {}))); }

  void write_header() {
    header_.records = records_;
    context_.sink.rewrite_start(text_as_bytes(format_header(header_)));
  }

  WriteContext context_;
  Source source_;
  Rational rate_;
  Header header_;
  int64_t samples_;   // Of each signal in a record.
  int64_t duration_;  // Of a record.
  bool has_new_rows_;
  std::vector<Calibration> scales_;
  AnnotationQueue annotations_;

  std::optional<Rational> run_start_;  // In seconds by the local clock.
  int64_t run_rows_ = 0;
  std::string record_;  // Closed only at the next row, so that the last one can take the last annotations.
  int64_t filled_ = 0;
  std::string output_;

  int64_t rows_ = 0;
  int64_t records_ = 0;
  uint64_t padding_ = 0;
  uint64_t clipped_ = 0;
};

}  // namespace

std::unique_ptr<Writer> make_writer(bool is_bdf, const Schema& schema, const WriteContext& context) {
  return std::make_unique<RecordWriter>(is_bdf, schema, context);
}

}  // namespace sig::edf
