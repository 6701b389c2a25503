#include "formats/csv/write/time_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include <utility>
#include "formats/csv/cells.h"
#include "formats/table/time_format.h"
#include "formats/text/numbers.h"

namespace sig::csv {
namespace {

constexpr size_t kMostDigits = 80;

constexpr auto kDigitPairs = [] {
  std::array<std::array<char, 2>, 100> pairs{};
  for (int i = 0; i < 100; ++i) pairs[i] = {static_cast<char>('0' + i / 10), static_cast<char>('0' + i % 10)};
  return pairs;
}();

// Writes digits backwards from `end`, and returns their start. For speed, groups of eight are independent.
char* put_digits_before(char* end, __uint128_t number) {
  for (; number > UINT64_MAX; number /= 10) *--end = static_cast<char>('0' + number % 10);
  auto rest = static_cast<uint64_t>(number);
  const auto put_pair = [&](uint32_t pair) { std::memcpy(end -= 2, &kDigitPairs[pair], 2); };
  for (; rest >= 100'000'000; rest /= 100'000'000) {
    const auto eight = static_cast<uint32_t>(rest % 100'000'000);
    for (const uint32_t four : {eight % 10'000, eight / 10'000}) {
      put_pair(four % 100);
      put_pair(four / 100);
    }
  }
  for (; rest >= 100; rest /= 100) put_pair(rest % 100);
  put_pair(rest);
  return rest < 10 ? end + 1 : end;
}

// The decimals needed to print value × 10^-scale exactly.
int decimals_of(Int128 value, int scale) {
  for (; scale > 0 && value % 10 == 0; value /= 10) --scale;
  return std::max(scale, 0);
}

// The decimals that a step shorter than a tick needs: enough to be exact, or else for three significant
// digits.
int digits_below_tick(Rational step) {
  if (step >= 1) return 0;
  int digits = 0;
  for (; step.den() != 1 && step < 100; step = step * 10) ++digits;
  return digits;
}

bool has(std::string_view pattern, std::string_view part) {
  return pattern.find(part) != std::string_view::npos;
}
bool has_hours(std::string_view pattern) { return has_directive(pattern, "HIklMs"); }

// Adds the day to a pattern that ends at the year, month or week, since output steps seldom fall on those.
void add_day(std::string& pattern) {
  if (has_directive(pattern, "dejuwaAs") || has_hours(pattern)) return;
  if (has_directive(pattern, "UWV")) {
    pattern += "-%u";
  } else if (has_directive(pattern, "Yy")) {
    pattern += has_directive(pattern, "mbB") ? "-%d" : "-%m-%d";
  }
}

void add_fraction(std::string& pattern) {
  if (!has(pattern, "%f") && !replace_first(pattern, "%S", "%S.%f")) replace_first(pattern, "%s", "%s.%f");
}

void add_minutes(std::string& pattern) {
  if (!has_hours(pattern)) pattern += " %H:%M";
  if (has(pattern, "%M") || replace_first(pattern, "%d%H", "%d%H%M")) return;
  for (const std::string hour : {"%H", "%-H", "%I", "%-I", "%k", "%l"})
    replace_first(pattern, hour, hour + ":%M");
}

}  // namespace

TimeText::TimeText(const Schema& schema, const Style& style, const Rows& rows, int64_t first)
    : style_(style),
      utc_offset_(schema.time.utc_offset),
      scale_(-schema.time.tick_exp),
      decimals_(style.decimals) {
  if (!style.zone.empty() && !style.has_offset) zone_.emplace(style.zone);
  if (schema.time.is_calendar && style.has_offset && rows.utc_offsets.size > 0)
    own_offset_ = rows.utc_offsets.as<const int32_t>().data() + first;
  if (schema.time.timing == Timing::regular) {
    start_regular(schema, time_of(schema, rows, first));
  } else {
    stamp_ = rows.times.as<const int64_t>().data() + first;
  }
  make_patterns();
}

void TimeText::start_regular(const Schema& schema, const Rational& time) {
  const int extra = digits_below_tick(schema.time.step()) + std::max(schema.time.tick_exp, 0);
  const Rational finer = Rational::power_of_ten(extra);
  scale_ += extra;
  const Rational step = schema.time.step() * finer;
  const Rational start = time * finer + Rational(1, 2);
  denominator_ = 2 * step.den();
  time_ = start.floor();
  rest_ = ((start - time_) * denominator_).floor();
  step_ = step.floor();
  step_rest_ = ((step - step_) * denominator_).floor();

  // The decimals come from the origin and the step, so they do not depend on the first row.
  const Int128 origin = schema.time.origin * finer.num();
  const int scale = scale_ + (style_.has_dates() ? 0 : style_.unit.exponent);
  if (step_rest_ != 0) {
    decimals_ = std::max(decimals_, scale);
  } else if (style_.unit.factor == 1) {
    decimals_ = std::max({decimals_, decimals_of(step_, scale), decimals_of(origin, scale)});
  }
  const Int128 local_origin = origin + utc_offset_ * power_of_ten(scale_);
  detail_ = step_rest_ != 0 ? seconds : std::max(detail_of(step_), detail_of(local_origin));
}

TimeText::Detail TimeText::detail_of(Int128 time) const {
  const Int128 minute = 60 * power_of_ten(std::max(scale_, 0));
  return time % minute != 0 ? seconds : time % (1440 * minute) != 0 ? minutes : days;
}

void TimeText::make_patterns() {
  const auto clock = std::ranges::find_if(style_.patterns, has_hours);
  for (auto spelled = style_.patterns.begin(); spelled != style_.patterns.end(); ++spelled) {
    std::string pattern = *spelled;
    replace_first(pattern, "%Z", utc_offset_ == 0 ? "Z" : "%:z");
    replace_first(pattern, "%:z", offset_text(utc_offset_, ":"));
    replace_first(pattern, "%z", offset_text(utc_offset_, ""));
    if (style_.patterns.size() == 1) add_day(pattern);
    const bool grows =
        !has(pattern, "%s") && spelled == (clock == style_.patterns.end() ? style_.patterns.begin() : clock);
    DateColumn& column = dates_.emplace_back();
    for (const Detail detail : {days, minutes, seconds}) {
      // Hours alone are enough only for rows that are known to be on the hour.
      if (grows && (detail == minutes || (has_hours(pattern) && !has(pattern, "%M")))) add_minutes(pattern);
      if (grows && detail == seconds && !has(pattern, "%S") && !replace_first(pattern, "%H%M", "%H%M%S")) {
        replace_first(pattern, "%M", "%M:%S");
      }
      add_fraction(pattern);
      const size_t at = pattern.find("%f");
      const size_t mark = at != std::string::npos && at > 0 && has(".,:", pattern.substr(at - 1, 1)) ? 1 : 0;
      column.patterns.at(detail) =
          at == std::string::npos ? Pattern{pattern, "", "", false}
                                  : Pattern{pattern.substr(0, at - mark), pattern.substr(at - mark, mark),
                                            pattern.substr(at + 2), true};
    }
  }
}

void TimeText::next_row() {
  if (own_offset_ != nullptr) ++own_offset_;
  if (stamp_ != nullptr) {
    ++stamp_;
    return;
  }
  time_ += step_;
  rest_ += step_rest_;
  if (rest_ >= denominator_) {
    rest_ -= denominator_;
    ++time_;
  }
}

// Writes value × 10^-scale with `decimals_` decimals, or more if it needs them.
char* TimeText::put_number(char* out, Int128 value, int scale) const {
  const auto size = static_cast<__uint128_t>(value < 0 ? -value : value);
  // The digits go in the middle, with room on both sides for zeros.
  std::array<char, 3 * kMostDigits> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
  char* end = buffer.data() + 3 * kMostDigits / 2;
  char* first = put_digits_before(end, size);
  if (scale < 0 && value != 0) end = std::fill_n(end, -scale, '0');
  scale = std::max(scale, 0);
  while (end - first <= scale) *--first = '0';
  for (; scale > decimals_ && end[-1] == '0'; --scale) --end;
  for (; scale < decimals_; ++scale) *end++ = '0';
  if (value < 0) *out++ = '-';
  out = std::copy(first, end - scale, out);
  if (scale == 0) return out;
  *out++ = style_.decimal;
  return std::copy(end - scale, end, out);
}

void TimeText::append_date_part(std::string& text, const std::string& pattern, int64_t local) const {
  if (has(pattern, "%s")) {  // strftime would count in the machine's zone.
    std::string counted = pattern;
    replace_first(counted, "%s", std::to_string(utc_));
    return append_date(text, counted, local);
  }
  if (!style_.elapsed) return append_date(text, pattern, local);
  std::string elapsed = pattern;
  if (!replace_first(elapsed, "%H", fmt::format("{:02}", local / 3600)))
    replace_first(elapsed, "%-H", fmt::format("{}", local / 3600));
  append_date(text, elapsed, local);
}

char* TimeText::put_date(char* out, DateColumn& date, Int128 time) {
  if (scale_ < 0) time *= power_of_ten(-scale_);
  const int scale = std::max(scale_, 0);
  const Int128 second = power_of_ten(scale);
  if (const Int128 since = time - utc_ * second; since < 0 || since >= second)
    utc_ = static_cast<int64_t>(floor_divide(time, second));
  const Int128 fraction = time - utc_ * second;
  const int64_t local = utc_ + (zone_ ? zone_->offset_at(utc_) : utc_offset_);
  const Detail needed = fraction != 0 || local % 60 != 0 ? seconds
                        : local % kSecondsPerDay != 0    ? minutes
                                                         : days;
  const Detail detail = std::max(detail_, needed);

  const Pattern& pattern = date.patterns.at(detail);
  if (date.written != std::pair(local, detail)) {
    date.written = {local, detail};
    date.before.clear();
    date.after.clear();
    append_date_part(date.before, pattern.before, local);
    append_date_part(date.after, pattern.after, local);
    const char separator = style_.separator;
    date.may_need_quotes = needs_quotes(date.before, separator, true) || has(pattern.mark, {&separator, 1}) ||
                           (!date.after.empty() && needs_quotes(date.after, separator, false));
  }
  out = std::ranges::copy(date.before, out).out;
  if (pattern.has_fraction) {
    // put_number() gives "0" or "0.25". The date has the whole seconds, so only the decimals are copied.
    std::array<char, kMostDigits> number;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled below
    if (char* const end = put_number(number.data(), fraction, scale); end - number.data() > 1)
      out = std::copy(number.data() + 2, end, std::ranges::copy(pattern.mark, out).out);
  }
  return std::ranges::copy(date.after, out).out;
}

char* TimeText::put(char* out, size_t column, bool starts_line) {
  Int128 time = stamp_ != nullptr ? *stamp_ : time_;
  if (own_offset_ != nullptr && std::exchange(utc_offset_, *own_offset_) != *own_offset_) {
    dates_.clear();
    make_patterns();
  }
  char* end = nullptr;
  if (dates_.empty()) {
    const int factor = style_.unit.factor;
    if (factor != 1) time = floor_divide(time + factor / 2, factor);
    end = put_number(out, time, scale_ + style_.unit.exponent);
  } else {
    end = put_date(out, dates_.at(column), time);
  }
  const bool may_need_quotes =
      dates_.empty() ? style_.decimal == style_.separator : dates_[column].may_need_quotes;
  return may_need_quotes ? put_cell(out, std::string(out, end), style_.separator, starts_line) : end;
}

}  // namespace sig::csv
