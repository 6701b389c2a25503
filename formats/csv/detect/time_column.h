#pragma once

#include "formats/csv/detect/profile.h"

// Finding which columns hold a table's time.
namespace sig::csv {

// What is known of a table before its columns have roles.
struct Evidence {
  const Layout& layout;
  SampleRows rows;
  std::span<const Profile> profiles;
  const Options& options;
  ReadHint hint;
};

constexpr size_t kMostTimeColumns = 12;

// What one of several columns adds to a time. `text` is a date, a time of day, or AM or PM.
enum class TimePart : uint8_t {
  text,
  year,
  month,
  day,
  day_of_year,
  hour,
  minute,
  second,
  milli,
  micro,
  nano,
  zone
};

struct TimeColumns {
  enum class Kind : uint8_t {
    none,
    number,
    date,        // In up to three columns: the day, the time of day, and AM or PM.
    instrument,  // The column, if there is one, counts samples or is empty.
    arrival,     // No column: rows are stamped as they come.
  };
  Kind kind = Kind::none;
  std::vector<size_t> columns;
  std::vector<TimePart> parts = {};  // One for each column, or none if all are `text`.
  bool guessed = false;              // Only because the first column is monotonic.
};

// Statistics of a candidate time column over the sample rows.
struct Trend {
  int64_t read = 0;
  int64_t rises = 0;
  int64_t falls = 0;
  long double first = 0;
  long double last = 0;
  long double largest = 0;  // In magnitude.
  long double step = 0;     // The median magnitude of the steps that are not zero.

  [[nodiscard]] bool varies() const { return read == 1 || rises + falls > 0; }
  [[nodiscard]] bool is_falling() const { return falls > 0 && falls >= 3 * rises && last < first; }
  [[nodiscard]] bool advances() const { return varies() && (rises >= 3 * falls || is_falling()); }
};

// Reads the cells of date columns as one date, by `format` unless it is empty.
std::optional<Date> read_date(std::span<const std::string_view> cells, std::span<const TimePart> parts,
                              DateOrder order, const std::string& format);
std::optional<Date> read_date(const Record& row, const TimeColumns& time, DateOrder order,
                              const std::string& format);

// The order of day and month that a cell proves, if any.
DateOrder order_shown_by(std::string_view cell);

// The trend is in seconds for dates, and otherwise in the column's own unit.
Trend trend_of(const Evidence& table, const TimeColumns& time, DateOrder order);

TimeColumns find_time_columns(const Evidence& table);

}  // namespace sig::csv
