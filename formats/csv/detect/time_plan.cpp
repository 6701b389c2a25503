#include "formats/csv/detect/time_plan.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "formats/csv/detect/spelling.h"
#include "formats/csv/detect/time_unit.h"
#include "formats/io/arrival.h"
#include "formats/table/names.h"
#include "formats/table/time_format.h"
#include "formats/table/time_scale.h"
#include "formats/table/zone.h"
#include "kernels/base/error.h"
#include "kernels/base/quantity.h"

namespace sig::csv {
namespace {

using Kind = TimeColumns::Kind;

int tick_for_axis(const Rational& start, const Rational& step) {
  const bool whole = (step * 1'000'000'000).den() == 1;
  return choose_tick(std::abs(start.to_double()), step.to_double(), !whole && step < Rational(1, 1'000'000));
}

// Estimates the file's largest time. It extrapolates by the median step, so one wild stamp cannot force a
// coarser tick.
long double reach_of(const Trend& trend, double growth) {
  return trend.largest + trend.step * static_cast<long double>(trend.read) * (growth - 1);
}

class Planner {
 public:
  Planner(const Evidence& table, const RestOfFile& remainder, Style& style, Reporter& reporter)
      : table_(table), options_(table.options), remainder_(remainder), style_(style), reporter_(reporter) {}

  TimePlan plan() {
    static_cast<TimeColumns&>(plan_) = find_time_columns(table_);
    for (const size_t column : plan_.columns) {
      const std::string& name = table_.layout.names[column];
      style_.time_name += (style_.time_name.empty() || name.empty() ? "" : " ") + name;
    }
    // Parts are written as one column.
    joined_names_ = style_.time_name;
    if (!plan_.parts.empty())
      style_.time_name = plan_.kind == Kind::number || plan_.parts[0] == TimePart::text
                             ? table_.layout.names[plan_.columns[0]]
                             : "time";
    // Numbers that do not match `time-format` are an error, and must not be read as seconds.
    if (plan_.kind == Kind::number && !options_.time_format.empty()) plan_.kind = Kind::date;
    if (options_.input_rate) {
      ignore_stamps();
    } else if (plan_.kind == Kind::number) {
      plan_numbers();
    } else if (plan_.kind == Kind::date) {
      plan_dates();
    } else if (plan_.kind == Kind::instrument) {
      plan_instrument();
    } else if (plan_.kind == Kind::arrival) {
      plan_arrival();
    }
    if (plan_.guessed) {
      reporter_.warn(Code::guessed,
                     "no column is named as the time, so {} is taken because it is monotonic; `time` names "
                     "the column, and `input-rate` gives a rate",
                     described());
    }
    // In a live stream, falling times mean late rows, not a newest-first table.
    plan_.newest_first = plan_.newest_first && !keeps_rows(table_.hint) && !remainder_.is_live;
    if (plan_.newest_first) reporter_.summarize("newest row first");
    return plan_;
  }

 private:
  [[nodiscard]] std::string described() const {
    if (style_.time_name.empty()) return describe_column(table_.layout.names, plan_.columns[0]);
    return plan_.parts.empty() ? "column " + shown(style_.time_name)
                               : fmt::format("columns '{}'", joined_names_);
  }

  [[noreturn]] void fail_to_read() const {
    const size_t column = plan_.columns.back();
    const auto row =
        std::ranges::find_if(table_.rows, [&](const Record* r) { return !r->text(column).empty(); });
    if (row == table_.rows.end()) throw Error("the time {} is empty; `time` names another", described());
    std::string cells;
    for (const size_t c : plan_.columns) cells.append(cells.empty() ? "" : " ").append((*row)->text(c));
    throw Error(at_line((*row)->line),
                "{} in {} {}; `time-format` gives a pattern, and `time` names another column", shown(cells),
                described(),
                options_.time_format.empty() ? "is no number or known date" : "does not match the pattern");
  }

  void ignore_stamps() {
    const bool in_seconds =
        plan_.kind != Kind::date && time_unit_in(style_.time_name).value_or(TimeUnit()).name == "s";
    if (!plan_.columns.empty()) reporter_.summarize(fmt::format("time {} ignored", described()));
    if (!in_seconds || style_.time_name.empty()) style_.time_name = "time";
    plan_.kind = Kind::none;
    plan_.tick_exp = tick_for_axis(0, 1 / *options_.input_rate);
  }

  // The sensor's own time, if it sends one, is a column like any other, and keeps its name.
  void plan_arrival() {
    const bool is_taken = std::ranges::any_of(
        table_.layout.names, [](const std::string& name) { return lower_case(name) == "time"; });
    style_.time_name = is_taken ? options_.time : "time";
    style_.unit = time_unit_named(options_.time_unit).value_or(TimeUnit());
    if (style_.unit.name != "s") style_.time_name += fmt::format(" [{}]", style_.unit.name);
    reporter_.summarize(describe_stamps(options_.time));
  }

  void plan_instrument() {
    const Instrument& stated = *table_.layout.instrument;
    plan_.tick_exp = tick_for_axis(stated.start, stated.increment);
    const Rational tick = Rational::power_of_ten(plan_.tick_exp);
    plan_.axis = {stated.start / tick, stated.increment / tick};
    plan_.indexed = !plan_.columns.empty() && table_.profiles[plan_.columns[0]].filled() > 0;
    if (style_.time_name.empty()) style_.time_name = "time";
    reporter_.summarize(fmt::format("time in s from the stated start {} and increment {}",
                                    describe_seconds(stated.start.to_double()),
                                    describe_seconds(stated.increment.to_double())));
  }

  // A clock of whole numbers may count in an unknown unit, and may wrap.
  void plan_counter(const Trend& trend, const FoundUnit& found) {
    constexpr int64_t kLeastRows = 16;
    constexpr long double kStartOf1995 = 788'918'400;
    constexpr long double kEndOf2040 = 2'240'611'200;
    const Profile& profile = table_.profiles[plan_.columns[0]];
    if (profile.integers != profile.numbers || !plan_.parts.empty()) return;
    const long double first = trend.first * std::pow(10.0L, found.unit.exponent);
    plan_.is_unit_in_doubt = table_.hint == ReadHint::resample && !remainder_.is_live && !found.is_stated &&
                             trend.read >= kLeastRows && trend.step >= 2 &&
                             (first < kStartOf1995 || first >= kEndOf2040);
    plan_.may_wrap = needs_time(table_.hint) && trend.largest < 0x1p32L && found.unit.factor == 1 &&
                     found.unit.exponent >= -9;
  }

  void plan_numbers() {
    const size_t column = plan_.columns[0];
    const Trend trend = trend_of(table_, plan_, DateOrder::unknown);
    if (trend.read == 0) fail_to_read();
    const FoundUnit found = plan_.parts.empty() ? find_unit(table_, column, trend) : FoundUnit();
    style_.unit = found.unit;
    style_.zone = options_.timezone;
    plan_counter(trend, found);
    // The row of units is not written to the output, so the unit goes into the column's name.
    if (found.from_units_row && found.unit.name != "s")
      style_.time_name += fmt::format(" [{}]", found.unit.name);
    // The resampler judges a unit in doubt, since it knows the new step.
    if (!found.doubt.empty() && !plan_.is_unit_in_doubt) {
      reporter_.warn(Code::guessed, "time {} is read in {}, but {}; `time-unit` settles it", described(),
                     found.unit.name, found.doubt);
    }
    reporter_.summarize(fmt::format("time {} in {}", described(), style_.unit.name));
    const long double unit = style_.unit.factor * std::pow(10.0L, style_.unit.exponent);
    bool fine = false;
    style_.decimals = 18;
    for (const Record* row : table_.rows) {
      const auto number = read_number(row->text(column), table_.profiles[column].marks);
      auto decimal = number ? decimal_of(*number) : std::nullopt;
      if (!decimal) continue;
      const bool plain = number->text.find('e') == std::string::npos;
      style_.decimals = std::min(style_.decimals, plain ? std::max(-decimal->exponent, 0) : 0);
      if (decimal->exponent + style_.unit.exponent >= -9 || decimal->digits == 0) continue;
      for (; decimal->digits % 10 == 0; decimal->digits /= 10) ++decimal->exponent;
      // Fifteen digits are a double's noise, which matters only when steps are very short.
      const bool is_noise = std::max(decimal->digits, -decimal->digits) >= power_of_ten(14);
      fine = fine || (decimal->exponent + style_.unit.exponent < -9 &&
                      trend.step * unit < (is_noise ? 1e-6L : 1e-4L));
    }
    plan_.tick_exp = choose_tick(reach_of(trend, remainder_.growth) * unit, trend.step * unit, fine);
    plan_.newest_first = trend.is_falling();
  }

  // Determines the order of day, month and year. Returns false if it is ambiguous and no time is needed.
  bool settle_order() {
    style_.order = options_.date_order;
    const bool has_numbered_parts = !plan_.parts.empty() && plan_.parts[0] != TimePart::text;
    if (style_.order != DateOrder::unknown || !options_.time_format.empty() || has_numbered_parts)
      return true;
    const size_t column = plan_.columns[0];
    const Record* open = nullptr;
    for (const Record* row : table_.rows) {
      const auto date = scan_date(row->text(column), DateOrder::dmy);
      if (!date || !date->needs_order) continue;
      if (open == nullptr) open = row;
      style_.order = order_shown_by(row->text(column));
      if (style_.order != DateOrder::unknown) break;
    }
    if (open == nullptr) return true;
    if (style_.order == DateOrder::unknown) style_.order = remainder_.find_order(table_.layout, column);
    const bool year_is_open = style_.order != DateOrder::ymd && year_runs_fastest(table_, column);
    if (style_.order != DateOrder::unknown && !year_is_open) return true;
    if (keeps_rows(table_.hint) && options_.time.empty()) return false;
    throw Error(at_line(open->line), "no row shows whether {} has the {} first; give {}",
                shown(open->text(column)), year_is_open ? "year" : "day or the month",
                year_is_open ? Message("`date-order=ymd`, dmy or mdy")
                             : Message("`date-order=dmy` or `date-order=mdy`"));
  }

  // Returns false if the first date's zone stays unclear, and the job can do without a time.
  [[nodiscard]] bool settle_zone() const {
    for (const Record* row : table_.rows) {
      auto date = read_date(*row, plan_, style_.order, options_.time_format);
      if (!date) continue;
      if (date->zone[0] != 0 && !options_.timezone.empty())
        Zone(options_.timezone).resolve_abbreviation(*date);
      if (!date->has_unclear_zone()) break;
      const bool is_asked_for =
          !options_.time.empty() || !options_.time_format.empty() || !options_.timezone.empty();
      if (table_.hint != ReadHint::resample && !is_asked_for) return false;
      throw Error(at_line(row->line), "it has {}", describe_unclear_zone(*date, options_.timezone));
    }
    return true;
  }

  void spell_as_iso() {
    const auto has_clock = [&](const Record* row) {
      const auto date = read_date(*row, plan_, style_.order, options_.time_format);
      return date && date->has_clock;
    };
    std::string pattern = style_.has_day ? "%Y-%m-%d" : "";
    if (style_.has_offset || std::ranges::any_of(table_.rows, has_clock))
      pattern += fmt::format("{}%H:%M:%S{}", style_.has_day ? "T" : "", style_.has_offset ? "%:z" : "");
    style_.patterns = {pattern};
  }

  void note_spelling() {
    style_.decimals = 18;
    bool is_first = true;
    for (const Record* row : table_.rows) {
      const auto date = read_date(*row, plan_, style_.order, options_.time_format);
      if (!date) continue;
      if (std::exchange(is_first, false)) {
        style_.has_day = date->has_day;
        if (!date->has_day) plan_.period = date->period();
        if (lacks_year(options_.time_format)) plan_.period = kSecondsPerYear;
        style_.has_offset = date->offset || date->zone[0] != 0;
      }
      style_.decimals = std::min(style_.decimals, date->decimals);
      style_.elapsed = style_.elapsed || (!date->has_day && date->hour >= 24);
    }
    if (is_first) fail_to_read();
    if (!plan_.parts.empty()) return spell_as_iso();
    const std::vector<std::string> patterns = find_patterns(table_, plan_, style_.order);
    std::vector<size_t> left_to_right = plan_.columns;
    std::ranges::sort(left_to_right);
    for (const size_t column : left_to_right) {
      const std::string& pattern = patterns[std::ranges::find(plan_.columns, column) - plan_.columns.begin()];
      style_.patterns.push_back(pattern.empty() ? " " : pattern);
    }
  }

  void plan_dates() {
    if (!settle_order() || !settle_zone()) {
      plan_ = {};  // The dates are carried as text.
      return;
    }
    style_.time_format = options_.time_format;
    note_spelling();
    if (style_.has_day) style_.zone = options_.timezone;
    const Trend trend = trend_of(table_, plan_, style_.order);
    plan_.tick_exp = choose_tick(reach_of(trend, remainder_.growth), 0, false);
    plan_.newest_first = trend.is_falling();
    reporter_.summarize(
        fmt::format("time {} as {}{}", described(), style_.has_day ? "dates" : "times of day",
                    style_.order == DateOrder::unknown ? "" : fmt::format(" ({})", name_of(style_.order))));
  }

  const Evidence& table_;
  const Options& options_;
  const RestOfFile& remainder_;
  Style& style_;
  Reporter& reporter_;
  TimePlan plan_;
  std::string joined_names_;
};

}  // namespace

TimePlan plan_time(const Evidence& table, const RestOfFile& remainder, Style& style, Reporter& reporter) {
  return Planner(table, remainder, style, reporter).plan();
}

}  // namespace sig::csv
