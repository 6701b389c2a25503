#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/io/reader.h"

// The header of EDF, EDF+, BDF and BDF+. See https://www.edfplus.info/specs.
namespace sig::edf {

constexpr int64_t kSecond = 1'000'000'000;  // Times are in nanoseconds.
constexpr int64_t kLargestRecord = 1 << 30;

// Converts between stored integers and physical values: physical = gain × (digital + offset).
struct Calibration {
  double gain = 1;
  double offset = 0;
  int32_t least = 0;  // The digital range.
  int32_t most = 0;
};

// The fields of one signal. Its ranges stay text, so that they are written as they were read.
struct Signal {
  [[nodiscard]] bool holds_annotations() const {
    return label == "EDF Annotations" || label == "BDF Annotations";
  }
  // Returns nothing if a range is empty. Throws Error if one is not made of numbers.
  [[nodiscard]] std::optional<Calibration> calibration() const;

  std::string label;
  std::string transducer;
  std::string unit;
  std::string physical_min;
  std::string physical_max;
  std::string digital_min;
  std::string digital_max;
  std::string filter;
  int64_t samples = 0;  // In each record.
  int64_t offset = 0;   // Of its bytes in a record.
};

struct Header {
  enum Kind : uint8_t { plain, continuous, discontinuous };  // The last two are EDF+ or BDF+.

  [[nodiscard]] int sample_bytes() const { return is_bdf ? 3 : 2; }
  [[nodiscard]] int64_t size() const { return 256 * (std::ssize(signals) + 1); }
  [[nodiscard]] bool is_status(const Signal& signal) const { return is_bdf && signal.label == "Status"; }
  // A name for each signal: its label, with a number if that is empty or repeats an earlier one.
  [[nodiscard]] std::vector<std::string> column_names() const;
  // Sets the signals' offsets and `record_bytes`. Throws Error if a record is too large.
  void lay_out();

  bool is_bdf = false;
  Kind kind = plain;
  std::string patient;
  std::string recording;
  int64_t start = 0;               // In seconds since 1970, by the local clock.
  bool has_valid_start = true;     // If not, `start` is a stand-in.
  std::optional<int64_t> records;  // Unknown while a file is recorded.
  Rational duration;               // Of a record, in seconds.
  std::vector<Signal> signals;
  int64_t record_bytes = 0;
};

// Reads the bytes of a header, and leaves the source at the first record.
std::string read_header_bytes(ByteSource& source);
// Throws Error, naming the field, if the header is not valid. Its text becomes UTF-8.
Header parse_header(std::string_view bytes);
// Replaces characters that are not ASCII.
std::string format_header(const Header& header);

// Returns UTF-8 as it is, and takes anything else as Latin-1.
std::string as_utf8(std::string_view text);
// Nanoseconds as seconds, with no trailing zeros: "1.5".
std::string seconds_text(int64_t nanoseconds);
// The date of a time in seconds, as EDF+ has it in the field for the recording: "02-MAR-2002".
std::string start_date_text(int64_t seconds);

// Rows carry their file's header in Schema::notes, with the time in seconds from which theirs count.
struct Source {
  Header header;
  int64_t zero = 0;
  int64_t samples = 0;  // In each record, of the stream that was read.
};
void store_source(std::string_view header_bytes, int64_t zero, int64_t samples, Schema& schema);
std::optional<Source> load_source(const Schema& schema);

}  // namespace sig::edf
