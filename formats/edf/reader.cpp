#include "formats/edf/reader.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "formats/arrow/build.h"
#include "formats/arrow/notes.h"
#include "formats/arrow/reader.h"
#include "formats/audio/bytes.h"
#include "formats/edf/data_records.h"
#include "formats/table/selecting_reader.h"
#include "formats/table/style.h"
#include "formats/table/zone.h"
#include "formats/text/chars.h"
#include "kernels/base/error.h"
#include "kernels/defaults/column_names.h"

namespace sig::edf {
namespace {

// The signals with `samples` in each record, or the annotations if that is 0.
struct SignalStream {
  StreamInfo info;
  int64_t samples;
};

bool is_in_stream(const Signal& signal, int64_t samples) {
  return !signal.holds_annotations() && signal.samples == samples;
}

// The fastest signals come first.
std::vector<SignalStream> streams_of(const Header& header) {
  constexpr size_t kMostShown = 8;
  const std::vector<std::string> names = header.column_names();
  std::map<int64_t, std::vector<std::string_view>, std::greater<>> groups;
  for (size_t i = 0; i < names.size(); ++i) {
    const Signal& signal = header.signals[i];
    if (signal.samples > 0 && !signal.holds_annotations()) groups[signal.samples].push_back(names[i]);
  }
  std::vector<SignalStream> streams;
  for (const auto& [samples, group] : groups) {
    // A discontinuous file may have one sample in each record, and then needs no duration.
    if (header.duration == 0 && (samples > 1 || header.kind != Header::discontinuous))
      throw Error(at("header"), "the duration of a record is 0, so its signals have no rate");
    const std::string name =
        header.duration == 0 ? "samples" : fmt::format("{:.7g}Hz", (samples / header.duration).to_double());
    const std::string description =
        fmt::format("{}: {}{}", counted(group.size(), "signal", "signals"),
                    fmt::join(std::span(group).first(std::min(group.size(), kMostShown)), ", "),
                    group.size() > kMostShown ? ", ..." : "");
    streams.push_back({{name, description, true}, samples});
  }
  if (std::ranges::any_of(header.signals, &Signal::holds_annotations))
    streams.push_back({{"annotations", "the time, duration and text of each", false}, 0});
  return streams;
}

std::vector<StreamInfo> infos_of(std::span<const SignalStream> streams) {
  std::vector<StreamInfo> infos(streams.size());
  std::ranges::transform(streams, infos.begin(), &SignalStream::info);
  return infos;
}

// Every EDF+ file has a signal for annotations, if only for the times of its records. This reads it up to the
// first annotation. Damage counts as one, and is reported when the stream is read.
bool may_have_annotations(const Header& header, ByteSource& source) {
  const std::optional<int64_t> size = source.size();
  if (!size) return true;
  std::vector<Annotation> found;
  std::string lists;
  for (int64_t start = header.size(); found.empty() && start + header.record_bytes <= *size;
       start += header.record_bytes) {
    for (const Signal& signal : header.signals) {
      if (!signal.holds_annotations()) continue;
      lists.resize(signal.samples * header.sample_bytes());
      source.seek(start + signal.offset);
      source.read(std::as_writable_bytes(std::span(lists)));
      try {
        parse_annotations(lists, found);
      } catch (const Error&) {
        return true;
      }
    }
  }
  return !found.empty();
}

class SignalReader : public Reader {
 public:
  SignalReader(std::string header_bytes, int64_t samples, Settings settings, const ReadContext& context)
      : header_bytes_(std::move(header_bytes)),
        samples_(samples),
        settings_(std::move(settings)),
        context_(context),
        records_(parse_header(header_bytes_), context) {}

  Schema open() override {
    choose_signals();
    store_units();
    batch_ = records_.read(1);
    if (batch_.onsets.empty()) throw Error("the file holds no whole data record");
    choose_time();
    return schema_;
  }

  std::optional<Rows> next() override {
    const int64_t most = rows_in_buffer(context_, schema_.row_bytes());
    if (row_ >= batch_end()) batch_ = records_.read(most / samples_);
    if (row_ >= batch_end()) return std::nullopt;
    pass_on_annotations();
    Rows rows;
    rows.offset = row_;
    rows.count = std::min(most, batch_end() - row_);
    rows.values = context_.allocate(rows.count * schema_.row_bytes());
    if (schema_.time.timing == Timing::stamped) rows.times = allocate_bytes(rows.count * sizeof(int64_t));
    while (row_ < rows.offset + rows.count) decode_tile(rows);
    return rows;
  }

  [[nodiscard]] std::optional<int64_t> length() const override {
    const auto records = records_.length();
    return records ? std::optional(*records * samples_) : std::nullopt;
  }

  void seek(int64_t row) override {
    records_.seek(row / samples_);
    batch_ = {};
    row_ = row;
  }

 private:
  struct Input {
    int64_t offset;
    Calibration calibration;
    int32_t mask;
  };

  [[nodiscard]] const Header& header() const { return records_.header(); }
  [[nodiscard]] int64_t batch_end() const { return (batch_.first + std::ssize(batch_.onsets)) * samples_; }

  void choose_signals() {
    const std::vector<std::string> names = header().column_names();
    for (size_t i = 0; i < names.size(); ++i) {
      const Signal& signal = header().signals[i];
      if (!is_in_stream(signal, samples_)) continue;
      // The upper 8 bits of a Status are the state of the amplifier.
      const bool is_status = header().is_status(signal);
      const std::optional<Calibration> found = is_status ? Calibration() : signal.calibration();
      if (!found) {
        context_.reporter.warn(Code::guessed,
                               "the signal {} has an empty range, so its stored integers are given",
                               csv::shown(names[i]));
      }
      const Calibration scale = found.value_or(Calibration());
      inputs_.push_back({signal.offset, scale, is_status ? 0xFFFF : -1});
      const bool is_code = scale.gain == std::round(scale.gain) && scale.offset == std::round(scale.offset) &&
                           std::abs(scale.gain * scale.offset) < 1e9 && std::abs(scale.gain) < 1e6 &&
                           (names_trigger(names[i]) || names_code(names[i]));
      schema_.names.push_back(names[i]);
      schema_.types.push_back(is_status ? ColumnType::u32
                                        : (is_code ? ColumnType::whole : ColumnType::number));
    }
    schema_.columns = std::ssize(inputs_);
    if (std::ranges::count(schema_.types, ColumnType::number) == schema_.columns) schema_.types.clear();
  }

  // For the formats that have a place for them.
  void store_units() {
    arrow::Fields fields;
    size_t column = 0;
    for (const Signal& signal : header().signals) {
      if (!is_in_stream(signal, samples_)) continue;
      if (!signal.unit.empty() && schema_.type_of(static_cast<int64_t>(column)) == ColumnType::number) {
        arrow::Field& field = fields.values.emplace_back();
        field.name = schema_.names[column];
        field.type = arrow::Type("g");
        field.metadata = arrow::metadata_entry("units", signal.unit);
      }
      ++column;
    }
    arrow::store_fields(fields, schema_);
  }

  void choose_time() {
    TimeAxis& time = schema_.time;
    set_input_rate(settings_, schema_);
    has_own_times_ = time.timing == Timing::none && settings_.text("time").empty();
    const bool has_dates = has_own_times_ && !settings_.flag("elapsed");
    csv::Style style;
    style.time_name = "time";
    if (has_dates) {
      style.patterns = {"%Y-%m-%dT%H:%M:%S"};
      style.zone = settings_.text("timezone");
      const auto offset = style.zone.empty() ? 0 : csv::Zone(style.zone).offset_of_next(header().start);
      if (!offset)
        throw Error("the recording starts at a time that clocks in {} skip; check `timezone`", style.zone);
      time.utc_offset = *offset;
      start_ = (header().start - *offset) * kSecond;
    }
    if (time.timing == Timing::none && header().kind == Header::discontinuous) {
      time.timing = Timing::stamped;
    } else if (time.timing == Timing::none) {
      time.timing = Timing::regular;
      time.rate = samples_ / header().duration;
      time.origin = start_ + batch_.onsets[0];
    }
    csv::store_style(style, schema_);
    store_source(header_bytes_, has_dates ? time.utc_offset : header().start, samples_, schema_);
  }

  void pass_on_annotations() {
    std::string lists;
    for (const Annotation& annotation : std::exchange(batch_.annotations, {}))
      lists += format_annotation(annotation);
    if (lists.empty()) return;
    // Only EDF and BDF have a place for them beside the signals.
    if (!std::exchange(has_annotations_, true))
      context_.reporter.summarize("has a stream of annotations too");
    if (has_own_times_) context_.pass_on({PassthroughChunk::Place::within, text_as_bytes(lists)});
  }

  template <int kBytes>
  void decode(const std::byte* record, int64_t first, int64_t count, double* to) const {
    const int64_t stride = schema_.columns;
    for (const auto& [offset, calibration, mask] : inputs_) {
      const auto* from = reinterpret_cast<const uint8_t*>(record) + offset + first * kBytes;
      const double gain = calibration.gain;
      const double shift = calibration.offset;
      for (int64_t i = 0; i < count; ++i, from += kBytes) {
        const int32_t low = kBytes == 3 ? from[0] | from[1] << 8 : from[0];
        const int32_t digital = static_cast<int8_t>(from[kBytes - 1]) * (1 << 8 * (kBytes - 1)) + low;
        to[i * stride] = gain * ((digital & mask) + shift);
      }
      ++to;
    }
  }

  // Each signal passes over the rows, so they are taken in tiles that stay in the cache.
  void decode_tile(const Rows& rows) {
    const int64_t record = row_ / samples_ - batch_.first;
    const int64_t first = row_ % samples_;
    const int64_t done = row_ - rows.offset;
    const int64_t count = std::min({samples_ - first, rows.count - done, 16 + 2048 / schema_.columns});
    const std::byte* bytes = batch_.bytes.data + record * header().record_bytes;
    double* to = &rows.values.as<double>()[done * schema_.columns];
    header().is_bdf ? decode<3>(bytes, first, count, to) : decode<2>(bytes, first, count, to);
    if (rows.times.size > 0) {
      const Int128 duration = (header().duration * kSecond).num();
      for (int64_t i = 0; i < count; ++i) {
        rows.times.as<int64_t>()[done + i] =
            to_int64((duration * (first + i) + samples_ / 2) / samples_ + start_ + batch_.onsets[record]);
      }
    }
    row_ += count;
  }

  std::string header_bytes_;
  int64_t samples_;
  Settings settings_;
  ReadContext context_;
  DataRecords records_;
  std::vector<Input> inputs_;
  Schema schema_;
  bool has_own_times_ = true;  // Whether no option has replaced the file's times.
  bool has_annotations_ = false;
  int64_t start_ = 0;  // The time that onsets count from.
  RecordBatch batch_;
  int64_t row_ = 0;
};

// Returns the next annotations as a table, or nothing at the end. Dates count from `start`.
std::optional<arrow::Data> next_annotations(DataRecords& records, std::optional<int64_t> start) {
  constexpr size_t kLeastRows = 256;
  std::vector<int64_t> times;
  std::vector<double> durations;
  std::vector<int32_t> offsets = {0};
  std::string texts;
  while (times.size() < kLeastRows && texts.size() < kBufferBytes) {
    const RecordBatch batch = records.read(INT64_MAX);
    if (batch.onsets.empty()) break;
    for (const auto& [onset, duration, text] : batch.annotations) {
      times.push_back(start.value_or(0) * kSecond + onset);
      durations.push_back(duration ? static_cast<double>(*duration) / kSecond : NAN);
      texts += text;
      if (texts.size() > INT32_MAX)
        throw Error("the annotations of one data record are too long for a table");
      offsets.push_back(static_cast<int32_t>(texts.size()));
    }
  }
  if (times.empty()) return std::nullopt;
  arrow::Data text = arrow::plain_column("annotation", "u", std::move(offsets));
  --text.length;
  add_buffer(text, std::move(texts));
  return arrow::batch_of({arrow::time_column("time", start ? "tsn:" : "tDn", std::move(times)),
                          arrow::plain_column("duration", "g", std::move(durations)), std::move(text)});
}

std::unique_ptr<Reader> make_annotation_reader(const Header& header, const Settings& settings,
                                               const ReadContext& context) {
  const auto records = std::make_shared<DataRecords>(header, context);
  const auto start = settings.flag("elapsed") ? std::nullopt : std::optional(header.start);
  const auto next = [records, start] { return next_annotations(*records, start); };
  std::optional<arrow::Data> first = next();
  if (!first) throw Error("the file has no annotations");
  return arrow::make_file_reader({std::move(*first), next}, 0, settings, context);
}

}  // namespace

std::vector<StreamInfo> list_streams(const Settings& /*settings*/, const ReadContext& context) {
  const Header header = parse_header(read_header_bytes(context.source));
  std::vector<SignalStream> streams = streams_of(header);
  if (streams.size() > 1 && streams.back().samples == 0 && !may_have_annotations(header, context.source))
    streams.pop_back();
  return infos_of(streams);
}

std::unique_ptr<Reader> make_reader(const Settings& settings, const ReadContext& context) {
  const std::string bytes = read_header_bytes(context.source);
  const Header header = parse_header(bytes);
  const std::vector<SignalStream> streams = streams_of(header);
  const int64_t samples = streams[choose_stream(infos_of(streams), settings.text(kStream))].samples;
  if (!header.has_valid_start && !settings.flag("elapsed")) {
    context.reporter.warn(Code::guessed, at("header"),
                          "the date or time of the start is not valid, so 1985-01-01 or midnight stands in; "
                          "`elapsed` gives seconds in place of dates");
  }
  if (samples == 0) return make_annotation_reader(header, settings, context);
  FileFormat signals;
  signals.make_reader = [&](const Settings& chosen, const ReadContext& inner) -> std::unique_ptr<Reader> {
    return std::make_unique<SignalReader>(bytes, samples, chosen, inner);
  };
  return with_selection(signals).make_reader(settings, context);
}

}  // namespace sig::edf
