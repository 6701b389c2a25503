#include "formats/arrow/block.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "formats/arrow/plan.h"
#include "formats/csv/detect/time_parts.h"
#include "formats/table/names.h"
#include "formats/table/zone.h"
#include "kernels/base/error.h"

namespace sig::arrow {
namespace {

using Role = csv::Column::Role;

int64_t rows_in(std::span<const Run> runs) {
  int64_t count = 0;
  for (const Run& run : runs) count += run.count;
  return count;
}

std::vector<Run> passing_runs(const csv::TablePlan& plan, std::span<const Run> runs) {
  if (plan.filters.empty()) return {runs.begin(), runs.end()};
  std::vector<Run> kept;
  std::string room;
  for (const Run& run : runs) {
    for (int64_t row = run.first; row < run.end(); ++row) {
      const auto passes = [&](const csv::Filter& filter) {
        const Column& column = run.column(filter.column);
        return filter.passes({column.spell(row, room)}) ||
               (column.type().kind == Type::timestamp && filter.passes({column.print(row, room)}));
      };
      if (std::ranges::all_of(plan.filters, passes)) add_to_runs(kept, run.batch, row);
    }
  }
  return kept;
}

// Fills a block's times.
class TimeReader {
 public:
  TimeReader(const csv::TablePlan& plan, std::span<const Field> fields, csv::Block& block)
      : plan_(plan),
        time_(plan.time),
        block_(block),
        is_count_(time_.kind == csv::TimeColumns::Kind::number || has_typed_time(plan, fields)),
        unit_(has_typed_time(plan, fields) ? csv::TimeUnit() : plan.style.unit),
        rooms_(time_.columns.size()),
        cells_(time_.columns.size()) {
    if (!is_count_ && !plan.options.timezone.empty()) zone_.emplace(plan.options.timezone);
  }

  // Returns the rows that have a time.
  std::vector<Run> read(std::span<const Run> runs) {
    Bytes& times = block_.rows.times = allocate_bytes(rows_in(runs) * sizeof(int64_t));
    int64_t& count = block_.rows.count;
    std::vector<Run> kept;
    for (const Run& run : runs) {
      if (scale_all(run, &times.as<int64_t>()[count])) {
        kept.push_back(run);
        count += run.count;
        continue;
      }
      for (int64_t row = run.first; row < run.end(); ++row) {
        int64_t& ticks = times.as<int64_t>()[count];
        if (is_count_ ? read_count(run, row, ticks) : read_date(run, row, ticks)) {
          ++count;
          add_to_runs(kept, run.batch, row);
        } else {
          note_untimed(run, row);
        }
      }
    }
    times.size = count * sizeof(int64_t);
    if (is_count_ && time_.kind == csv::TimeColumns::Kind::date && !plan_.style.zone.empty())
      block_.is_local.assign(count, true);
    return kept;
  }

 private:
  // The fast path, for 64-bit counts that are all there and fit.
  bool scale_all(const Run& run, int64_t* ticks) const {
    const Column& column = run.column(time_.columns[0]);
    const int64_t* counts = is_count_ && time_.columns.size() == 1 ? column.dense<int64_t>() : nullptr;
    const int shift = column.type().exponent + unit_.exponent - time_.tick_exp;
    const auto factor = csv::Decimal{Int128{column.type().factor} * unit_.factor}.scaled(shift);
    if (counts == nullptr || shift < 0 || !factor) return false;
    counts += run.first;
    if (*factor == 1) {
      std::copy_n(counts, run.count, ticks);
      return true;
    }
    bool overflows = false;
    for (int64_t row = 0, count = run.count, by = *factor; row < count; ++row)
      overflows |= __builtin_mul_overflow(counts[row], by, &ticks[row]);
    return !overflows;
  }

  bool read_count(const Run& run, int64_t row, int64_t& ticks) {
    Int128 sum = 0;
    for (size_t i = 0; i < time_.columns.size(); ++i) {
      const Column& column = run.column(time_.columns[i]);
      auto number = column.is_null(row) ? std::nullopt : column.decimal(row);
      if (!number) return false;
      if (__builtin_mul_overflow(number->digits, unit_.factor, &number->digits)) refuse_distant(run, row);
      const auto part =
          number->scaled(unit_.exponent - time_.tick_exp - (i > 0 ? csv::decimals_of(time_.parts[i]) : 0));
      if (!part) refuse_distant(run, row);
      sum += *part;
    }
    return store(run, row, sum, ticks);
  }

  bool read_date(const Run& run, int64_t row, int64_t& ticks) {
    const csv::Style& style = plan_.style;
    for (size_t i = 0; i < cells_.size(); ++i)
      cells_[i] = csv::trimmed(run.column(time_.columns[i]).spell(row, rooms_[i]));
    auto date = csv::read_date(cells_, time_.parts, style.order, style.time_format);
    if (!date || date->has_day != style.has_day) return false;
    if (zone_ && date->zone[0] != 0 && date->exists()) zone_->resolve_abbreviation(*date);
    if (!csv::is_one_moment(*date, style)) refuse(run, row, csv::describe_bad_date(*date, cells_[0], plan_));
    csv::add_offset(*date, plan_, run.number_of(row), block_);
    return store(run, row, date->ticks(time_.tick_exp), ticks);
  }

  bool store(const Run& run, int64_t row, Int128 time, int64_t& ticks) {
    ticks = static_cast<int64_t>(time);
    if (ticks != time) refuse_distant(run, row);
    return true;
  }

  [[nodiscard]] std::string described() const {
    return csv::describe_column(plan_.layout.names, time_.columns[0]);
  }

  [[noreturn]] static void refuse(const Run& run, int64_t row, const Message& cause) {
    throw Error(at_row(run.number_of(row)), "it {}", cause);
  }

  [[noreturn]] void refuse_distant(const Run& run, int64_t row) {
    refuse(run, row,
           Message("has the time {} in {}, which is too far from those of the first rows",
                   csv::shown(run.column(time_.columns[0]).spell(row, rooms_[0])), described()));
  }

  void note_untimed(const Run& run, int64_t row) {
    block_.notices.add(csv::Notices::no_time, run.number_of(row),
                       [&] { return Message("a row with no time in {} is dropped", described()); });
  }

  const csv::TablePlan& plan_;
  const csv::TimePlan& time_;
  csv::Block& block_;
  bool is_count_;  // Whether the time is a number of `unit_`, and no date that must be read as text.
  csv::TimeUnit unit_;
  std::optional<csv::Zone> zone_;
  std::vector<std::string> rooms_;
  std::vector<std::string_view> cells_;
};

// Fills one column of a block's values.
class ValueReader {
 public:
  ValueReader(const csv::TablePlan& plan, size_t place, csv::Block& block)
      : plan_(plan), place_(place), role_(plan.columns[place]), stride_(plan.schema.columns), block_(block) {}

  // `first` is the row of the block that the run's first row becomes.
  void read(const Run& run, int64_t first) {
    const Column& column = run.column(place_);
    const int64_t cell = first * stride_ + role_.index;
    double* to = block_.rows.values.as<double>().data() + cell;
    if (!copy_any<double, float, int64_t, int32_t, int16_t, int8_t, uint64_t, uint32_t, uint16_t, uint8_t>(
            run, to)) {
      for (int64_t i = 0; i < run.count; ++i)
        to[i * stride_] = value_at(run, run.first + i, cell + i * stride_);
      block_.lowest[role_.index] = -INFINITY;
    }
    if (column.type().kind == Type::floating && column.type().bits == 32) restore_markers(to, run.count);
  }

 private:
  template <class... Types>
  bool copy_any(const Run& run, double* to) {
    return (copy<Types>(run, to) || ...);
  }

  // The fast path. It fails for another type, and for integers that need a residual.
  template <class T>
  bool copy(const Run& run, double* to) {
    const Column& column = run.column(place_);
    const T* from = column.cells<T>();
    if (from == nullptr || (std::is_floating_point_v<T> && role_.type != ColumnType::number)) return false;
    from += run.first;
    // Each lane has its own minimum, since one chain of comparisons would take longer than the copy.
    std::array<double, 4> lowest{};
    lowest.fill(block_.lowest[role_.index]);
    bool is_long = false;
    const int64_t stride = stride_;
    const auto copy_cell = [&](int64_t i, double& least) {
      const auto value = static_cast<double>(from[i]);
      to[i * stride] = value;
      least = least > value ? value : least;
      if constexpr (std::is_integral_v<T> && sizeof(T) == 8) is_long |= std::abs(value) >= kLeastLongInteger;
    };
    int64_t done = 0;
    for (const int64_t count = run.count; done + 4 <= count; done += 4) {
      __builtin_prefetch(from + done + count, 0, 2);  // The next tile's.
#pragma GCC unroll 4
      for (int lane = 0; lane < 4; ++lane) copy_cell(done + lane, lowest[lane]);
    }
    for (; done < run.count; ++done) copy_cell(done, lowest[0]);
    block_.lowest[role_.index] = std::ranges::min(lowest);
    for (int64_t i = 0, count = column.may_have_nulls() ? run.count : 0; i < count; ++i) {
      if (column.is_null(run.first + i)) to[i * stride] = NAN;
    }
    return !is_long;
  }

  double value_at(const Run& run, int64_t row, int64_t cell) {
    const Column& column = run.column(place_);
    const Type& type = column.type();
    if (column.is_null(row)) return NAN;
    const double value = type.is_string() ? parse(run, row) : column.number(row);
    if (role_.type == ColumnType::number || type.kind == Type::floating) return value;
    if (std::abs(value) >= kLeastLongInteger && std::abs(value) <= 0x1p64) {
      const auto exact =
          type.is_temporal() ? csv::Decimal{column.integer(row).value_or(0)} : column.decimal(row);
      if (exact && exact->exponent == 0) {
        set_residual(block_.rows, cell, SplitInteger(exact->digits).residual);
        return value;
      }
    }
    if (type.kind == Type::decimal && type.precision > 15 && is_rounded(column, row, value)) {
      block_.notices.add(csv::Notices::rounded, run.number_of(row), [&] {
        return Message(
            "a decimal in {} is rounded to 16 digits; `column-type='#{}=text'` carries it unchanged",
            described(), place_ + 1);
      });
    }
    return value;
  }

  static bool is_rounded(const Column& column, int64_t row, double value) {
    const auto exact = column.decimal(row);
    const auto held = shortest_decimal(value);
    return !exact || !held || exact->reduced() != held->reduced();
  }

  // For strings that `column-type` makes numbers.
  double parse(const Run& run, int64_t row) {
    const std::string_view text = run.column(place_).bytes(row);
    if (const auto number = csv::read_number(text, role_.marks)) return csv::value_of<double>(*number);
    if (!csv::means_missing(text) &&
        std::ranges::count(plan_.options.missing_words, csv::trimmed(text)) == 0) {
      block_.notices.add(csv::Notices::stray_word, run.number_of(row), [&] {
        return Message("{} in {} is no number, and is taken as missing; `missing` names such values",
                       csv::shown(text), described());
      });
    }
    return NAN;
  }

  // A marker of missing cells, such as -99.99, is another number once it has been through f32.
  void restore_markers(double* to, int64_t count) const {
    const auto restore = [&](double marker) {
      const double narrowed = static_cast<float>(marker);
      for (int64_t i = 0; i < count && narrowed != marker; ++i) {
        if (to[i * stride_] == narrowed) to[i * stride_] = marker;
      }
    };
    if (plan_.finds_sentinels && block_.lowest[role_.index] < -99) restore(-99.99);
    for (const auto& [marker, residual] : plan_.options.missing_numbers) restore(marker);
  }

  [[nodiscard]] std::string described() const { return csv::describe_column(plan_.layout.names, place_); }

  const csv::TablePlan& plan_;
  size_t place_;
  const csv::Column& role_;
  int64_t stride_;
  csv::Block& block_;
};

// Two neighbouring columns of f64 without nulls, which are the usual ones.
struct ColumnPair {
  const double* left;
  const double* right;
  int64_t index;  // Of the left one among the values.
};

using TwoDoubles = double __attribute__((vector_size(16), aligned(8), may_alias));

// Copies an even number of rows. The columns take short turns, since memory is faster with many streams.
void copy_pairs(std::span<const ColumnPair> pairs, int64_t first, int64_t count, int64_t stride, double* rows,
                double* lowest) {
  constexpr int64_t kTurn = 32;
  constexpr int64_t kAhead = 128;
  for (int64_t done = 0; done < count; done += kTurn) {
    const int64_t end = std::min(done + kTurn, count);
    for (const auto [left, right, index] : pairs) {
      TwoDoubles even = *reinterpret_cast<const TwoDoubles*>(lowest + index);
      TwoDoubles odd = even;
      for (int64_t row = done; row < end; row += 2) {
        __builtin_prefetch((row % 4 == 0 ? left : right) + first + row + kAhead);
        const auto a = *reinterpret_cast<const TwoDoubles*>(left + first + row);
        const auto b = *reinterpret_cast<const TwoDoubles*>(right + first + row);
        const TwoDoubles upper = {a[0], b[0]};
        const TwoDoubles lower = {a[1], b[1]};
        *reinterpret_cast<TwoDoubles*>(rows + row * stride + index) = upper;
        *reinterpret_cast<TwoDoubles*>(rows + (row + 1) * stride + index) = lower;
        even = upper < even ? upper : even;
        odd = lower < odd ? lower : odd;
      }
      *reinterpret_cast<TwoDoubles*>(lowest + index) = odd < even ? odd : even;
    }
  }
}

// `done` is the row of the block that the run's first row becomes.
void read_run(const csv::TablePlan& plan, std::span<const size_t> places, const Run& run, int64_t done,
              csv::Block& block) {
  const int64_t width = std::ssize(places);
  const auto plain_cells = [&](int64_t index) {
    const bool is_plain = index < width && plan.columns[places[index]].type == ColumnType::number;
    return is_plain ? run.column(places[index]).dense<double>() : nullptr;
  };
  // Each column passes over the rows, so they are taken in tiles that stay in the cache.
  const int64_t tile = std::max<int64_t>(1024 / width, 32) * 2;
  std::vector<ColumnPair> pairs;
  for (int64_t first = run.first; first < run.end(); first += tile, done += tile) {
    const Run part{run.batch, first, std::min(tile, run.end() - first)};
    pairs.clear();
    for (int64_t index = 0; index < width; ++index) {
      const ColumnPair pair{plain_cells(index), plain_cells(index + 1), index};
      if (part.count % 2 == 0 && pair.left != nullptr && pair.right != nullptr) {
        pairs.push_back(pair);
        ++index;
      } else {
        ValueReader(plan, places[index], block).read(part, done);
      }
    }
    copy_pairs(pairs, first, part.count, width, &block.rows.values.as<double>()[done * width],
               block.lowest.data());
  }
}

std::vector<size_t> places_of(const csv::TablePlan& plan, Role role) {
  std::vector<size_t> places;
  for (size_t place = 0; place < plan.columns.size(); ++place) {
    if (plan.columns[place].role == role) places.push_back(place);
  }
  return places;
}

void read_values(const csv::TablePlan& plan, std::span<const Run> runs, csv::Block& block) {
  const std::vector<size_t> places = places_of(plan, Role::number);
  block.rows.values = allocate_bytes(block.rows.count * plan.schema.row_bytes());
  block.lowest.assign(places.size(), INFINITY);
  int64_t done = 0;
  for (const Run& run : runs) read_run(plan, places, run, std::exchange(done, done + run.count), block);
  csv::mark_missing(plan.options, plan.schema, block.rows);
}

std::shared_ptr<const TextCells> read_texts(const csv::TablePlan& plan, std::span<const Field> fields,
                                            std::span<const Run> runs) {
  const std::vector<size_t> places = places_of(plan, Role::text);
  if (places.empty()) return nullptr;
  auto cells = std::make_shared<TextCells>();
  cells->reserve(rows_in(runs) * places.size(), rows_in(runs) * places.size() * 8);
  std::string room;
  for (const Run& run : runs) {
    for (int64_t row = run.first; row < run.end(); ++row) {
      for (const size_t place : places) {
        const Column& column = run.column(place);
        cells->add(fields[place].is_spelled || is_spelled(plan.columns[place], column.type())
                       ? column.print(row, room)
                       : column.carry(row, room));
      }
    }
  }
  return cells;
}

}  // namespace

csv::Block read_block(const csv::TablePlan& plan, std::span<const Field> fields, std::span<const Run> runs) {
  csv::Block block;
  std::vector<Run> kept = passing_runs(plan, runs);
  if (plan.schema.time.timing == Timing::stamped) kept = TimeReader(plan, fields, block).read(kept);
  auto numbers = std::make_shared<LineMap>();
  numbers->unit = "row";
  int64_t count = 0;
  for (const Run& run : kept) numbers->add(std::exchange(count, count + run.count), run.number_of(run.first));
  block.rows.count = count;
  block.rows.lines = std::move(numbers);
  if (plan.schema.columns > 0) read_values(plan, kept, block);
  block.rows.carried = read_texts(plan, fields, kept);
  return block;
}

}  // namespace sig::arrow
