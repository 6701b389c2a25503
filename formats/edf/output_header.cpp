#include "formats/edf/output_header.h"

#include <algorithm>
#include <map>

#include "formats/text/chars.h"
#include "kernels/base/error.h"

namespace sig::edf {
namespace {

constexpr int64_t kLargestField = 99'999'999;

void set_full_digital_range(Signal& signal, bool is_bdf) {
  signal.digital_min = is_bdf ? "-8388608" : "-32768";
  signal.digital_max = is_bdf ? "8388607" : "32767";
}

// A file holds whole records. The source's duration divides an uncut recording, and a second pads a cut one
// less.
Rational record_duration(const Rational& source, const Rational& rate) {
  constexpr int kLeastSamples = 16;
  const bool suits_seconds = source.den() == 1 && rate.den() == 1 && rate >= kLeastSamples;
  return !suits_seconds && source > 0 && (source * rate).den() == 1 ? source : Rational(rate.den());
}

// Returns whether the signal loses resolution.
bool fit_ranges(Signal& signal, const Header& source, bool is_bdf) {
  const bool is_status = source.is_status(signal);
  const std::optional<Calibration> scale = is_status ? std::nullopt : signal.calibration();
  if (scale && (is_bdf || !source.is_bdf || (scale->least >= INT16_MIN && scale->most <= INT16_MAX)))
    return false;
  set_full_digital_range(signal, is_bdf);
  if (scale) return true;
  signal.physical_min = is_status && !is_bdf ? "0" : signal.digital_min;
  signal.physical_max = is_status && !is_bdf ? "65535" : signal.digital_max;
  return false;
}

}  // namespace

Header output_header(const Header& source, bool is_bdf, const Schema& schema, const Rational& rate,
                     Reporter& reporter) {
  Header header = source;
  header.is_bdf = is_bdf;
  header.kind = source.kind == Header::plain ? Header::plain : Header::continuous;
  header.records.reset();
  header.duration = record_duration(source.duration, rate);
  const Rational samples = header.duration * rate;
  if (samples > kLargestField || header.duration > kLargestField)
    throw Error("EDF has no data record for a rate of {} Hz; give a rounder `rate`", rate.to_string());
  if (schema.columns >= 9999) throw Error("EDF holds at most 9998 signals, and there are {}", schema.columns);

  std::map<std::string, const Signal*> by_name;
  const std::vector<std::string> names = source.column_names();
  for (size_t i = 0; i < names.size(); ++i) by_name.emplace(names[i], &source.signals[i]);
  header.signals.clear();
  uint64_t coarsened = 0;
  for (int64_t column = 0; column < schema.columns; ++column) {
    const auto found = schema.names.empty() ? by_name.end() : by_name.find(schema.names[column]);
    if (found == by_name.end() || found->second->holds_annotations()) {
      throw Error("{} is no signal of the first input, so EDF has no range for it; write a table",
                  schema.describe_column(column));
    }
    Signal& signal = header.signals.emplace_back(*found->second);
    signal.samples = to_int64(samples.num());
    coarsened += fit_ranges(signal, source, is_bdf) ? 1 : 0;
  }
  if (coarsened > 0) {
    reporter.warn(Code::inaccurate, "EDF rounds {} of 24 bits to 16; BDF keeps them",
                  counted(coarsened, "signal", "signals"));
  }
  return header;
}

void set_output_start(Header& header, const Header& source, int64_t time) {
  constexpr int64_t kStartOf1985 = 473'385'600;
  constexpr int64_t kStartOf2085 = 3'629'145'600;
  header.start = static_cast<int64_t>(floor_divide(time, kSecond));
  const std::string date = start_date_text(header.start);
  // Only EDF+ can state a fraction of a second or a century.
  const bool needs_plus = time % kSecond != 0 || header.start < kStartOf1985 || header.start >= kStartOf2085;
  if (header.kind == Header::plain && needs_plus) {
    header.kind = Header::continuous;
    header.patient = "X X X X " + header.patient;
    header.recording = fmt::format("Startdate {} X X X {}", date, header.recording);
  } else if (const std::string old = "Startdate " + start_date_text(source.start);
             header.recording.starts_with(old)) {
    header.recording.replace(0, old.size(), "Startdate " + date);
  }

  int64_t source_room = 0;
  for (const Signal& signal : source.signals)
    source_room += signal.holds_annotations() ? signal.samples * source.sample_bytes() : 0;
  if (header.kind != Header::plain) {
    // The margin is for the record's own time, and for onsets that have become longer.
    constexpr int64_t kMargin = 64;
    const Int128 spanned = source.duration > 0 ? (header.duration / source.duration).ceil() : 1;
    const Int128 room =
        std::min<Int128>(source_room * spanned, std::max<int64_t>(source_room, 1 << 20)) + kMargin;
    Signal& signal = header.signals.emplace_back();
    signal.label = header.is_bdf ? "BDF Annotations" : "EDF Annotations";
    signal.physical_min = "-1";
    signal.physical_max = "1";
    set_full_digital_range(signal, header.is_bdf);
    signal.samples = std::min(to_int64(room / header.sample_bytes()), kLargestField);
  }
  header.lay_out();
}

}  // namespace sig::edf
