#include "formats/hdf5/variable.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "formats/arrow/column.h"
#include "formats/arrow/notes.h"
#include "formats/arrow/pack.h"
#include "formats/hdf5/cf.h"
#include "formats/table/style.h"
#include "formats/text/chars.h"
#include "kernels/times/clock.h"

namespace sig::hdf5 {
namespace {

bool is_integer_code(const std::string& code) { return !code.empty() && code[0] != 'f'; }

// The least and the most of an integer type.
std::pair<Int128, Int128> limits_of(const std::string& code) {
  const Int128 size = Int128{1} << 8 * (code[1] - '0');
  return code[0] == 'i' ? std::pair(-size / 2, size / 2 - 1) : std::pair(Int128{0}, size - 1);
}

Int128 fill_of(const std::string& code) {
  return code[0] == 'i' ? limits_of(code).first : limits_of(code).second;
}

// NetCDF's readers take this value for missing in a variable of 16 or 32 bits that names no fill value.
Int128 default_fill_of(const std::string& code) {
  return code[0] == 'i' ? limits_of(code).first + 1 : limits_of(code).second;
}

Id string_type() {
  Id type(SIG_H5(H5Tcopy)(SIG_H5_ID(H5T_C_S1)));
  SIG_H5(H5Tset_size)(type, H5T_VARIABLE);
  SIG_H5(H5Tset_cset)(type, H5T_CSET_UTF8);
  return type;
}

template <class T>
std::optional<T> whole_text_as(std::string_view text) {
  T value{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  return failure == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::string date_units(int exponent) {
  constexpr std::array kPrefixes = {"", "milli", "micro", "nano"};
  return fmt::format("{}seconds since 1970-01-01 00:00:00", kPrefixes.at(-exponent / 3));
}

}  // namespace

std::optional<Int128> Variable::Numbers::integer(size_t index) const {
  const double value = values[index];
  if (!(std::abs(value) <= 0x1p64)) return std::nullopt;
  const Int128 whole = std::abs(value) < 0x1p63 ? static_cast<int64_t>(value) : static_cast<Int128>(value);
  if (std::abs(value) < kLeastLongInteger && static_cast<double>(static_cast<int64_t>(value)) != value)
    return std::nullopt;
  return whole + (index < residuals.size() ? residuals[index] : 0);
}

void Variable::Numbers::add_integer(Int128 value) {
  const bool is_narrow = value > INT64_MIN / 2 && value < INT64_MAX / 2;
  const double near =
      is_narrow ? static_cast<double>(static_cast<int64_t>(value)) : static_cast<double>(value);
  const auto residual =
      static_cast<int16_t>(value - (is_narrow ? static_cast<int64_t>(near) : static_cast<Int128>(near)));
  if (residual != 0) {
    residuals.resize(values.size());
    residuals.push_back(residual);
  }
  values.push_back(near);
}

Variable::Variable(OutputFile& file, const std::string& wanted_name, std::string code, int64_t width)
    : file_(file), name_(file.reserve(wanted_name)), code_(std::move(code)), width_(width) {
  if (name_ != wanted_name) attributes["column_name"] = wanted_name;
}

void Variable::add(const Schema& schema, const Rows& rows, int64_t first_channel) {
  const int64_t stride = schema.columns * schema.type.parts;
  const int64_t width = std::max<int64_t>(width_, 1);
  const size_t start = numbers_.values.size();
  const auto gather = [&](const auto* from, auto& all) {
    all.resize(start + rows.count * width);
    auto* to = &all[start];
    for (int64_t row = 0; row < rows.count; ++row) {
      for (int64_t i = 0; i < width; ++i) *to++ = from[row * stride + first_channel + i];
    }
  };
  with_scalar(schema.type.scalar,
              [&]<class T>(T) { gather(rows.values.as<const T>().data(), numbers_.values); });
  if (rows.residuals.size > 0) gather(rows.residuals.as<const int16_t>().data(), numbers_.residuals);
}

void Variable::add(double value) { numbers_.values.push_back(value); }

void Variable::add_integer(Int128 value) { numbers_.add_integer(value); }

void Variable::multiply(int64_t factor) {
  const Numbers held = std::exchange(numbers_, {});
  for (size_t i = 0; i < held.values.size(); ++i) {
    const std::optional<Int128> count = held.integer(i);
    count ? add_integer(*count * factor) : add(NAN);
  }
  factor_ *= factor;
}

// Moves the texts to `numbers_` if all of them spell numbers of the variable's kind.
void Variable::parse_texts() {
  Numbers parsed;
  for (size_t i = 0; i < texts_.size(); ++i) {
    const std::string_view text = texts_[i];
    if (text.empty() || !is_integer_code(code_)) {
      const std::optional<double> value = text.empty() ? NAN : whole_text_as<double>(text);
      if (!value) return;
      parsed.values.push_back(*value);
      continue;
    }
    const Int128 value = text[0] == '-' ? Int128{whole_text_as<int64_t>(text).value_or(0)}
                                        : Int128{whole_text_as<uint64_t>(text).value_or(0)};
    if (fmt::to_string(value) != text) return;
    parsed.add_integer(value);
  }
  numbers_ = std::move(parsed);
  texts_ = {};
}

std::string Variable::fitting_code() {
  const std::vector<double>& values = numbers_.values;
  has_long_integers_ |=
      std::ranges::any_of(numbers_.residuals, [](int16_t residual) { return residual != 0; });
  if (code_ == "f4") {
    const auto overflows = [](double value) {
      return std::isinf(static_cast<float>(value)) && !std::isinf(value);
    };
    return std::ranges::any_of(values, overflows) ? "f8" : "f4";
  }
  if (!is_integer_code(code_)) return code_;
  const bool may_widen = code_[1] == '2' || code_[1] == '4';
  const Int128 default_fill = default_fill_of(code_);
  bool holds_default_fill = false;
  for (size_t i = 0; i < values.size(); ++i) {
    if (const std::optional<Int128> value = numbers_.integer(i)) {
      holds_default_fill |= may_widen && *value == default_fill;
      least_ = std::min(least_, *value);
      most_ = std::max(most_, *value);
    } else if (std::isnan(values[i])) {
      has_missing_ = true;
    } else {
      return "f8";
    }
  }
  for (const std::string& code : {code_, std::string("i8"), std::string("u8")}) {
    const bool holds_fill = has_missing_ ? least_ == fill_of(code) || most_ == fill_of(code)
                                         : holds_default_fill && code == code_;
    if (least_ >= limits_of(code).first && most_ <= limits_of(code).second && !holds_fill) return code;
  }
  return "f8";
}

bool Variable::store(int64_t chunk_rows) {
  // The reader of text tables carries long identifiers as text.
  if (!dataset_.exists() && code_.empty() && arrow::pack_identifiers(texts_)) code_ = "i8";
  if (!code_.empty() && texts_.size() > 0) parse_texts();
  const bool had_missing = has_missing_;
  const std::string code = texts_.size() > 0 ? "" : fitting_code();
  if (code.starts_with('f') && has_long_integers_ && !is_coordinate) {
    throw Error(
        "'{}' has both fractions and integers with more digits than f64 holds; write CSV, or round them with "
        "`output-type=f64`",
        name_);
  }
  const bool is_new = !dataset_.exists() || code != code_ || factor_ != 1;
  if (is_new) rewrite(code, had_missing, chunk_rows);
  code_.empty() ? append(texts_) : append(numbers_);
  numbers_.values.clear();
  numbers_.residuals.clear();
  texts_ = {};
  return is_new || has_missing_ != had_missing;
}

void Variable::rewrite(const std::string& code, bool had_missing, int64_t chunk_rows) {
  const Id type = code.empty() ? string_type() : Id(SIG_H5(H5Tcopy)(number_type(code)));
  const OutputDataset old =
      std::exchange(dataset_, {file_.group(), type, shape_of(0), shape_of(chunk_rows), 1});
  const std::string old_code = std::exchange(code_, code);
  const int64_t factor = std::exchange(factor_, 1);
  for (int64_t first = 0; old.exists() && first < old.shape()[0]; first += chunk_rows) {
    Box box{Shape(old.shape().size()), shape_of(std::min(chunk_rows, old.shape()[0] - first))};
    box.start[0] = first;
    Numbers numbers;
    TextCells texts;
    with_code(old_code, [&]<class T>(T) {
      std::vector<T> cells(cells_in(box.count));
      old.read(box, number_type(old_code), cells.data());
      for (const T cell : cells) {
        const bool is_missing = std::is_integral_v<T>
                                    ? had_missing && static_cast<Int128>(cell) == fill_of(old_code)
                                    : std::isnan(cell);
        if (code.empty()) {
          texts.add(is_missing ? "" : fmt::format("{}", cell));
        } else if (is_missing || std::is_floating_point_v<T>) {
          numbers.values.push_back(is_missing ? NAN : static_cast<double>(cell));
        } else {
          numbers.add_integer(static_cast<Int128>(cell) * factor);
        }
      }
    });
    code.empty() ? append(texts) : append(numbers);
  }
}

Box Variable::grow_by(size_t cells) {
  Box box{Shape(dataset_.shape().size()),
          shape_of(static_cast<int64_t>(cells) / std::max<int64_t>(width_, 1))};
  box.start[0] = dataset_.shape()[0];
  dataset_.grow(shape_of(box.start[0] + box.count[0]));
  return box;
}

void Variable::append(const Numbers& numbers) {
  const Box box = grow_by(numbers.values.size());
  if (code_ == "f8") return dataset_.write(box, number_type(code_), numbers.values.data());
  with_code(code_, [&]<class T>(T) {
    std::vector<T> cells(numbers.values.size());
    if constexpr (std::is_integral_v<T>) {
      const Int128 fill = fill_of(code_);
      for (size_t i = 0; i < cells.size(); ++i) cells[i] = static_cast<T>(numbers.integer(i).value_or(fill));
    } else {
      std::ranges::copy(numbers.values, cells.begin());
    }
    dataset_.write(box, number_type(code_), cells.data());
  });
}

void Variable::append(const TextCells& texts) {
  std::vector<std::string> cells(texts.size());
  std::vector<const char*> pointers(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = (cells[i] = as_utf8(texts[i])).c_str();
  dataset_.write(grow_by(cells.size()), string_type(), static_cast<const void*>(pointers.data()));
}

void Variable::describe() {
  file_.link(name_, dataset_.id());
  Attributes all = attributes;
  if (code_.starts_with('f') && !is_coordinate) all["_FillValue"] = {code_, {NAN}};
  // xarray turns integers that have a fill value into floats, so they get one only if they need it.
  if (is_integer_code(code_) && has_missing_)
    all["_FillValue"] = {code_, {static_cast<long double>(fill_of(code_))}};
  const bool is_all_boolean = is_boolean && code_ == "i1" && !has_missing_ && least_ >= 0 && most_ <= 1;
  if (is_all_boolean) all["dtype"] = {"bool"};
  if (!is_all_boolean && SIG_H5(H5Aexists)(id(), "dtype") > 0) SIG_H5(H5Adelete)(id(), "dtype");
  all.write_to(id());
}

DateCounts::DateCounts(Variable& variable, const std::string& zone) : variable_(variable) {
  variable.attributes["units"] = date_units(0);
  variable.attributes["calendar"] = {"proleptic_gregorian"};
  // The counts are in UTC. This attribute says how to show them.
  if (!zone.empty()) variable.attributes["time_zone"] = zone;
}

void DateCounts::add(std::span<const int64_t> ticks, int tick_exp) {
  const auto factor = static_cast<int64_t>(csv::power_of_ten(std::max(tick_exp - exponent_, 0)));
  auto divisor = static_cast<int64_t>(csv::power_of_ten(std::max(exponent_ - tick_exp, 0)));
  for (const int64_t tick : ticks) {
    while (tick % divisor != 0 && exponent_ > -9 && divisor >= 1000) {
      divisor /= 1000;
      variable_.multiply(1000);
      variable_.attributes["units"] = date_units(exponent_ -= 3);
    }
    variable_.add_integer(tick % divisor == 0 ? Int128{tick / divisor} * factor
                                              : Rational(tick, divisor).round());
  }
}

void DateCounts::add_text(std::string_view text, int tick_exp) {
  if (text.empty()) return variable_.add(NAN);
  const auto date = csv::scan_date(text, csv::DateOrder::ymd);
  if (!date || !date->exists()) {
    throw Error("'{}' has the date {}, which NetCDF cannot hold; `column-type` can make the column text",
                variable_.name(), csv::shown(text));
  }
  add(std::array{to_int64(date->ticks(tick_exp))}, tick_exp);
}

TimeVariable::TimeVariable(OutputFile& file, const Schema& schema, const std::string& name)
    : variable(file, name, "i8") {
  const csv::Style style = csv::load_style(schema);
  unit_ = style.unit.factor * Rational::power_of_ten(style.unit.exponent);
  variable.is_coordinate = true;
  Attributes& attributes = variable.attributes;
  attributes.merge(kept_attributes(schema, name));
  attributes["axis"] = {"T"};
  if (schema.time.unit != "date" || !schema.time.has_day) {
    if (!counts_from_date(attributes)) attributes["units"] = std::string(style.unit.name);
    if (style.decimals > 0 || arrow::load_fields(schema).time.type.kind == arrow::Type::floating)
      variable.use_floats();
    return;
  }
  attributes.emplace("standard_name", std::string("time"));
  const int offset = schema.time.utc_offset / 60 * 60;
  const std::string unnamed =
      !style.has_offset ? kNoZone : (offset != 0 ? csv::offset_text(offset, ":") : "");
  dates_.emplace(variable, style.zone.empty() ? unnamed : style.zone);
}

void TimeVariable::add(const Schema& schema, const Rows& rows, Reporter& reporter) {
  std::vector<int64_t> regular;
  if (schema.time.timing == Timing::regular) {
    regular.resize(rows.count);
    Progression times = Clock(schema.time.origin, schema.time.step(), true).from(rows.offset);
    for (int64_t& tick : regular) {
      tick = times.whole;
      times.advance();
    }
  }
  const std::span<const int64_t> ticks = regular.empty() ? rows.times.as<const int64_t>() : regular;
  dates_ ? dates_->add(ticks, schema.time.tick_exp) : add_counts(ticks, schema, reporter);
}

void TimeVariable::add_counts(std::span<const int64_t> ticks, const Schema& schema, Reporter& reporter) {
  const Rational unit = unit_ / schema.time.tick();
  const bool is_narrow = unit.den() == 1 && unit.num() <= INT64_MAX;
  const int64_t whole_unit = is_narrow ? static_cast<int64_t>(unit.num()) : 1;
  const auto divisor = static_cast<long double>(unit.num()) / static_cast<long double>(unit.den());
  for (const int64_t tick : ticks) {
    if (is_narrow && tick % whole_unit == 0) {
      variable.add_integer(tick / whole_unit);
      continue;
    }
    const bool is_short = std::abs(tick) < 1'000'000'000'000'000;
    const auto count = is_short ? static_cast<double>(tick) / static_cast<double>(divisor)
                                : static_cast<double>(tick / divisor);
    variable.add(count);
    if (is_short || has_warned_ || schema.has_new_rows || unit_ > 1) continue;
    const int shift = static_cast<int>(std::lround(std::log10(divisor)));
    has_warned_ = arrow::shortest_decimal(count).value_or(csv::Decimal()).scaled(shift) != tick;
    if (has_warned_)
      reporter.warn(Code::inaccurate, "the times have more digits than f64 holds, and are rounded");
  }
}

}  // namespace sig::hdf5
