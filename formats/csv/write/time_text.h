#pragma once

#include <array>

#include "formats/table/style.h"
#include "formats/table/zone.h"
#include "kernels/base/rows.h"

namespace sig::csv {

// Formats the times of consecutive rows. A row's text does not depend on which row the run starts at.
class TimeText {
 public:
  // Starts at row `first` of `rows`, which must outlive it.
  TimeText(const Schema& schema, const Style& style, const Rows& rows, int64_t first);

  // Writes the present row's cell for one of the time columns, and returns its end.
  char* put(char* out, size_t column, bool starts_line);
  void next_row();

 private:
  enum Detail : uint8_t { days, minutes, seconds, details };

  // A pattern, cut at its fraction of a second.
  struct Pattern {
    std::string before;
    std::string mark;
    std::string after;
    bool has_fraction = false;
  };
  struct DateColumn {
    std::array<Pattern, details> patterns;
    std::optional<std::pair<int64_t, Detail>> written;  // Rows within one second share `before` and `after`.
    std::string before;
    std::string after;
    bool may_need_quotes = false;
  };

  void start_regular(const Schema& schema, const Rational& time);
  void make_patterns();

  [[nodiscard]] Detail detail_of(Int128 time) const;
  char* put_number(char* out, Int128 value, int scale) const;
  char* put_date(char* out, DateColumn& date, Int128 time);
  void append_date_part(std::string& text, const std::string& pattern, int64_t local) const;

  const Style& style_;
  int utc_offset_;
  std::optional<Zone> zone_;
  const int32_t* own_offset_ = nullptr;  // The present row's, if each is written in its own.
  std::vector<DateColumn> dates_;
  int scale_;  // The time counts 10^-scale_ seconds.
  int decimals_;
  Detail detail_ = days;
  int64_t utc_ = 0;  // The second of the last date.

  const int64_t* stamp_ = nullptr;
  // A regular row is at time_ + rest_ / denominator_ - 1/2, so that time_ is its rounded time.
  Int128 time_ = 0;
  Int128 rest_ = 0;
  Int128 step_ = 0;
  Int128 step_rest_ = 0;
  Int128 denominator_ = 1;
};

}  // namespace sig::csv
