#include "formats/table/selecting_reader.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "formats/io/arrival.h"
#include "formats/table/names.h"
#include "formats/table/selection.h"
#include "formats/table/time_scale.h"
#include "formats/text/chars.h"
#include "formats/text/numbers.h"
#include "kernels/base/error.h"
#include "kernels/base/incidents.h"

namespace sig {
namespace {

using MakeReader = decltype(FileFormat::make_reader);

// Returns a cell as the decimal that CSV output would show: an integer's digits, or a float's shortest exact
// text. Returns nothing for NaN or infinity.
std::optional<csv::Decimal> decimal_at(const Schema& schema, const Rows& rows, int64_t row, int64_t column) {
  const double value = cell_of(schema, rows, row, column);
  if (!std::isfinite(value)) return std::nullopt;
  const int16_t residual = residual_at(rows, row * schema.columns + column);
  const bool is_integer = residual != 0 || schema.type_of(column) != ColumnType::number ||
                          (std::abs(value) < 0x1p24 && value == std::trunc(value));
  if (is_integer) return csv::Decimal{static_cast<Int128>(value) + residual};
  const bool is_single = schema.type.scalar == Scalar::f32;
  return csv::decimal_of(
      {is_single ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value)});
}

// Copies the listed rows out of cells of any type.
Bytes take_rows(const Bytes& cells, int64_t count, std::span<const int64_t> kept) {
  if (cells.size == 0 || std::ssize(kept) == count) return cells;
  const size_t row_bytes = cells.size / count;
  Bytes taken = allocate_bytes(kept.size() * row_bytes);
  std::byte* to = taken.data;
  for (const int64_t row : kept) to = std::copy_n(cells.data + row * row_bytes, row_bytes, to);
  return taken;
}

class SelectingReader : public Reader {
 public:
  SelectingReader(const MakeReader& make_reader, const Settings& settings, csv::Selection selection,
                  const ReadContext& context)
      : context_(context),
        inner_context_(context),
        selection_(std::move(selection)),
        has_given_rate_(settings.has("input-rate") && !settings.text("input-rate").empty()) {
    // With `time`, open() reads the first rows, before the caller's allocator and pass_on may be used.
    if (names_time()) {
      inner_context_.allocate = allocate_bytes;
      inner_context_.buffer_bytes = [] { return kBufferBytes; };
      inner_context_.pass_on = [](const PassthroughChunk&) {};
    }
    reader_ = make_reader(settings, inner_context_);
  }

  Schema open() override {
    output_ = input_ = reader_->open();
    if (input_.type.is_complex() && (!selection_.where.empty() || names_time()))
      throw Error("`where` and `time` need real numbers, and the samples are complex ({})",
                  input_.type.name());
    for (const auto& [name, value] : selection_.where) {
      const auto number = csv::read_number(value, {});
      const auto decimal = number ? csv::decimal_of(*number) : std::nullopt;
      if (!decimal)
        throw Error("`where` compares with {}, but this file holds only numbers", csv::shown(value));
      conditions_[find(name, "where").front()].push_back(decimal->reduced());
    }
    choose_time();
    choose_columns();
    if (!selection_.missing_numbers.empty()) {
      // A missing value is NaN, so integer samples become floats.
      output_.type.scalar = is_float(input_.type.scalar)
                                ? input_.type.scalar
                                : (input_.type.scalar == Scalar::i32 ? Scalar::f64 : Scalar::f32);
      output_.is_24_bit = output_.is_audio = false;
      for (ColumnType& type : output_.types) type = ColumnType::whole;
    }
    output_.has_new_rows = !conditions_.empty();
    return output_;
  }

  std::optional<Rows> next() override {
    while (auto rows = first_rows_ ? std::exchange(first_rows_, std::nullopt) : reader_->next()) {
      if (drops_rows()) filter(*rows);
      tell_of_untimed(false);
      if (rows->count == 0) continue;
      rows->values = take_columns(rows->values, rows->count, input_.columns, runs_, context_.allocate);
      rows->residuals = take_columns(rows->residuals, rows->count, input_.columns, runs_, allocate_bytes);
      if (output_.time.timing != Timing::stamped) rows->times = {};
      if (!selection_.missing_numbers.empty()) mark_missing(*rows);
      return rows;
    }
    tell_of_untimed(true);
    return std::nullopt;
  }

  [[nodiscard]] std::optional<int64_t> length() const override {
    return drops_rows() ? std::nullopt : reader_->length();
  }
  void seek(int64_t row) override { reader_->seek(row); }

 private:
  [[nodiscard]] bool names_time() const { return !selection_.time.empty() && selection_.time != "none"; }
  [[nodiscard]] bool drops_rows() const { return !conditions_.empty() || unit_; }

  [[nodiscard]] std::vector<size_t> find(const std::string& list, const char* option) const {
    return csv::find_columns(list, input_.names, option, input_.columns);
  }

  void choose_time() {
    TimeAxis& time = output_.time;
    if (names_time()) {
      const std::vector<size_t> columns = find(selection_.time, "time");
      if (columns.size() > 1)
        throw Error("`time` names {} columns; in this format it takes one", columns.size());
      time_column_ = static_cast<int64_t>(columns[0]);
    }
    if (has_given_rate_) return;
    if (selection_.time == "none") time = {};
    // `where` leaves gaps in regular rows, so the remaining rows need timestamps.
    if (time.timing == Timing::regular && !conditions_.empty()) time = {.timing = Timing::stamped};
    if (time_column_ >= 0) measure_time_column();
  }

  // Chooses the time unit and the tick from the first rows, as the CSV reader does.
  void measure_time_column() {
    first_rows_ = reader_->next();
    std::vector<double> times;
    for (int64_t row = 0; first_rows_ && row < first_rows_->count; ++row) {
      if (const double time = cell_of(input_, *first_rows_, row, time_column_); std::isfinite(time))
        times.push_back(time);
    }
    times.resize(std::max<size_t>(times.size(), 1));
    const std::string name = input_.names.empty() ? "" : input_.names[time_column_];
    const csv::TimeUnit unit =
        csv::time_unit_named(selection_.time_unit)
            .value_or(csv::time_unit_in(name).value_or(csv::epoch_unit(times[0]).value_or(csv::TimeUnit())));
    const long double seconds = unit.factor * std::pow(10.0L, unit.exponent);
    const long double step =
        std::abs(times.back() - times[0]) / static_cast<double>(std::max<size_t>(times.size() - 1, 1));
    TimeAxis& time = output_.time = {.timing = Timing::stamped};
    time.tick_exp = csv::choose_tick(std::max(std::abs(times[0]), std::abs(times.back())) * seconds,
                                     step * seconds, false);
    time.unit = unit.name;
    time.name = !name.empty() ? name : (unit.name == "s" ? "time" : fmt::format("time [{}]", unit.name));
    unit_ = unit;
    context_.reporter.summarize(
        fmt::format("time {} in {}", input_.describe_column(time_column_), unit.name));
  }

  void choose_columns() {
    std::vector<bool> is_selected(input_.columns, selection_.select.empty());
    for (const std::string& list : selection_.select) {
      for (const size_t column : find(list, "select")) is_selected[column] = true;
    }
    output_.columns = 0;
    output_.names.clear();
    output_.types.clear();
    for (int64_t column = 0; column < input_.columns; ++column) {
      if (column == time_column_) {
        is_selected[column] = true;
        output_.side.push_back(
            {output_.time.name.empty() ? "time" : output_.time.name, ColumnType::time, output_.columns});
      } else if (is_selected[column]) {
        add_to_runs(runs_, column);
        ++output_.columns;
        if (!input_.names.empty()) output_.names.push_back(input_.names[column]);
        if (!input_.types.empty()) output_.types.push_back(input_.types[column]);
      }
    }
    if (!selection_.select.empty()) output_.is_kept = std::move(is_selected);
  }

  [[nodiscard]] bool passes(const Rows& rows, int64_t row) const {
    return std::ranges::all_of(conditions_, [&](const auto& condition) {
      const auto cell = decimal_at(input_, rows, row, static_cast<int64_t>(condition.first));
      return cell && std::ranges::count(condition.second, cell->reduced()) > 0;
    });
  }

  // Returns the row's timestamp in output ticks, or nothing if its time cell is missing.
  [[nodiscard]] std::optional<int64_t> stamp_of(const Rows& rows, int64_t row) const {
    if (!unit_)
      return output_.time.timing == Timing::stamped ? to_int64(time_of(input_, rows, row).round()) : 0;
    auto decimal = decimal_at(input_, rows, row, time_column_);
    if (!decimal) return std::nullopt;
    decimal->digits *= unit_->factor;
    const auto ticks = decimal->scaled(unit_->exponent - output_.time.tick_exp);
    if (!ticks)
      throw Error(at(rows.describe(row)),
                  "the time is too far from those of the first rows; check `time-unit`");
    return ticks;
  }

  // Stamps the rows, and drops those that fail a condition or have no time.
  void filter(Rows& rows) {
    std::vector<int64_t> kept;
    const Bytes times = allocate_bytes(rows.count * sizeof(int64_t));
    auto lines = std::make_shared<LineMap>();
    lines->unit = rows.lines ? rows.lines->unit : "row";
    for (int64_t row = 0; row < rows.count; ++row) {
      if (!passes(rows, row)) continue;
      const auto stamp = stamp_of(rows, row);
      if (!stamp) {
        untimed_.add(rows, row);
        continue;
      }
      times.as<int64_t>()[kept.size()] = *stamp;
      lines->add(std::ssize(kept), rows.lines ? rows.lines->line_of(row) : rows.offset + row + 1);
      kept.push_back(row);
    }
    rows.values = take_rows(rows.values, rows.count, kept);
    rows.residuals = take_rows(rows.residuals, rows.count, kept);
    rows.times = times.slice(0, kept.size() * sizeof(int64_t));
    rows.lines = std::move(lines);
    rows.count = std::ssize(kept);
    rows.offset = std::exchange(count_, count_ + rows.count);
  }

  void tell_of_untimed(bool is_end) {
    if ((is_end || context_.source.is_live()) && untimed_.should_warn(is_end))
      context_.reporter.warn(Code::left_out, at(untimed_.first_place), "{} no time, and dropped",
                             counted(untimed_.count, "row has", "rows have"));
  }

  void mark_missing(Rows& rows) const {
    const Bytes given = std::exchange(rows.values, context_.allocate(rows.count * output_.row_bytes()));
    with_scalar(input_.type.scalar, [&]<class T>(T) {
      if (output_.type.scalar == Scalar::f32)
        std::ranges::copy(given.as<const T>(), rows.values.as<float>().begin());
      if (output_.type.scalar == Scalar::f64)
        std::ranges::copy(given.as<const T>(), rows.values.as<double>().begin());
    });
    csv::mark_missing(selection_, output_, rows);
  }

  ReadContext context_;
  ReadContext inner_context_;
  csv::Selection selection_;
  bool has_given_rate_;
  std::unique_ptr<Reader> reader_;
  Schema input_;
  Schema output_;
  std::vector<ColumnRun> runs_;
  std::map<size_t, std::vector<csv::Decimal>> conditions_;  // The values that each column may have.
  int64_t time_column_ = -1;
  std::optional<csv::TimeUnit> unit_;  // Set if timestamps come from time_column_.
  std::optional<Rows> first_rows_;
  int64_t count_ = 0;
  Incidents untimed_;
};

}  // namespace

FileFormat with_selection(FileFormat format) {
  // A format with its own `time` option (raw) supports `time=arrival` and `time=pts`.
  const bool stamps_arrivals =
      std::erase_if(format.read_properties, [](const Property& own) { return own.name == "time"; }) > 0;
  std::ranges::move(csv::selection_properties(), std::back_inserter(format.read_properties));
  format.check_read = [stamps_arrivals, check = format.check_read](const Settings& settings) {
    if (csv::read_selection(settings).time == kArrival && !stamps_arrivals)
      throw UsageError("`time=arrival` is for tables and raw rows");
    if (check) check(settings);
  };
  format.make_reader = [stamps_arrivals, make = format.make_reader](
                           const Settings& settings, const ReadContext& context) -> std::unique_ptr<Reader> {
    csv::Selection selection = csv::read_selection(settings);
    if (stamps_arrivals && stamps_pieces(selection.time)) selection.time.clear();
    if (selection.time.empty() && selection.missing_numbers.empty() && selection.select.empty() &&
        selection.where.empty())
      return make(settings, context);
    return std::make_unique<SelectingReader>(make, settings, std::move(selection), context);
  };
  return format;
}

}  // namespace sig
