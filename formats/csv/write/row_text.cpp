#include "formats/csv/write/row_text.h"

#include <algorithm>
#include <cfloat>
#include <charconv>
#include <cmath>
#include <cstring>
#include <map>
#include <set>

#include <fmt/format.h>
#include "formats/csv/cells.h"
#include "formats/csv/write/time_text.h"
#include "formats/text/number_text.h"
#include "formats/text/numbers.h"

namespace sig::csv {
namespace {

// The longest number, in quotes, and a separator.
constexpr size_t kMostNumberBytes = 32;

bool is_never_rounded(ColumnType type) { return type != ColumnType::number && type != ColumnType::whole; }

// Writes values one after another. They are formatted ahead in SIMD batches, which may span rows.
template <class T>
class ValueText {
 public:
  ValueText(const RowPlan& plan, const Schema& schema, const Rows& rows, std::span<const T> values)
      : plan_(plan),
        schema_(schema),
        rows_(rows),
        values_(values),
        has_exact_columns_(plan.digits > 0 && std::ranges::any_of(schema.types, is_never_rounded)) {}

  // The next `count` values, which start at `column`, each with a separator.
  char* put(char* out, int64_t column, size_t count) {
    while (count > 0) {
      if (used_ == spelled_.size()) spell_more();
      const size_t part = std::min(count, spelled_.size() - used_);
      out = put_spelled(out, column, part);
      used_ += part;
      count -= part;
      column += static_cast<int64_t>(part);
    }
    return out;
  }

 private:
  static constexpr size_t kBatch = 128;

  void spell_more() {
    spelled_ = values_.first(std::min(values_.size(), texts_.size()));
    values_ = values_.subspan(spelled_.size());
    used_ = 0;
    if constexpr (std::is_same_v<T, double>) {
      if (!plan_.is_single.empty()) return spell_with_singles();
    }
    if constexpr (std::is_floating_point_v<T>)
      format_numbers(spelled_, plan_.digits, plan_.style.decimal, texts_.data());
  }

  // Sorts the values by their type, so that each is formatted once.
  void spell_with_singles() {
    std::array<float, kBatch> singles{};
    std::array<double, kBatch> doubles{};
    std::array<uint8_t, kBatch> places{};  // In `sorted`.
    size_t single_count = 0;
    size_t double_count = 0;
    for (size_t i = 0; i < spelled_.size(); ++i) {
      const double value = spelled_[i];
      const bool is_single = plan_.is_single[next_column_] != 0 && !(std::abs(value) > FLT_MAX);
      if (++next_column_ == plan_.is_single.size()) next_column_ = 0;
      places[i] = is_single ? single_count : kBatch + double_count;
      if (is_single) {
        singles[single_count++] = static_cast<float>(value);
      } else {
        doubles[double_count++] = value;
      }
    }
    std::array<NumberText, 2 * kBatch> sorted;  // NOLINT(*-member-init): written before it is read
    format_numbers(std::span<const float>(singles).first(single_count), 0, plan_.style.decimal,
                   sorted.data());
    format_numbers(std::span<const double>(doubles).first(double_count), 0, plan_.style.decimal,
                   &sorted[kBatch]);
    for (size_t i = 0; i < spelled_.size(); ++i) texts_[i] = sorted[places[i]];
  }

  char* put_spelled(char* out, int64_t column, size_t count) {
    const char separator = plan_.style.separator;
    const bool is_usual = separator != plan_.style.decimal && !has_exact_columns_;
    const T* const values = spelled_.data();
    for (size_t i = used_, end = used_ + count; i < end; ++i, ++column) {
      if constexpr (std::is_integral_v<T>) {
        out = std::to_chars(out, out + kMostNumberBytes, int{values[i]}).ptr;
      } else if (is_usual && std::abs(values[i]) < T{kLeastLongInteger}) {
        std::memcpy(out, texts_[i].chars.data(), kMostNumberBytes);
        out += texts_[i].size;
      } else {
        out = put_with_care(out, column, values[i], texts_[i]);
      }
      *out++ = separator;
    }
    return out;
  }

  // `value` must refer into Rows::values, since its address locates its residual.
  char* put_with_care(char* out, int64_t column, const T& value, NumberText& text) const {
    const Style& style = plan_.style;
    if (std::isnan(value)) return style.separator == kSpaces ? std::copy_n("NaN", 3, out) : out;
    const bool is_exact = plan_.digits == 0 || is_never_rounded(schema_.type_of(column / schema_.type.parts));
    const auto integer = long_integer_at(schema_, rows_, &value - rows_.values.as<const T>().data());
    if (is_exact && integer) return fmt::format_to(out, "{}", *integer);
    if (is_exact && plan_.digits > 0) format_numbers(std::span<const T>(&value, 1), 0, style.decimal, &text);
    return put_cell(out, {text.chars.data(), text.size}, style.separator, false);
  }

  const RowPlan& plan_;
  const Schema& schema_;
  const Rows& rows_;
  std::span<const T> values_;  // Those that are not spelled yet.
  bool has_exact_columns_;
  std::span<const T> spelled_;
  size_t used_ = 0;
  size_t next_column_ = 0;  // Of the first of `values_`, with RowPlan::is_single.
  std::array<NumberText, kBatch> texts_{};
};

// The cells of consecutive rows, for a writer of either syntax.
template <class T>
struct RowCells {
  RowCells(const RowPlan& plan, const Schema& schema, const Rows& source, int64_t first, int64_t end)
      : rows(source),
        parts(schema.type.parts),
        carried_columns(schema.carried_columns()),
        row(first),
        values(plan, schema, rows,
               rows.values.as<const T>().subspan(first * schema.columns * parts,
                                                 (end - first) * schema.columns * parts)) {
    if (schema.time.timing != Timing::none) times.emplace(schema, plan.style, rows, first);
  }

  [[nodiscard]] std::string_view carried(int64_t column) const {
    return rows.carried ? (*rows.carried)[row * carried_columns + column] : "";
  }
  void next_row() {
    ++row;
    if (times) times->next_row();
  }

  const Rows& rows;
  int parts;
  int64_t carried_columns;
  int64_t row;
  ValueText<T> values;
  std::optional<TimeText> times;
};

size_t most_bytes(const RowPlan& plan, const Schema& schema, const Rows& rows, int64_t first, int64_t end) {
  size_t row = schema.columns * schema.type.parts * kMostNumberBytes + plan.runs.size() * 4 + 128;
  for (const std::string& pattern : plan.style.patterns) row += 32 * pattern.size();
  for (const std::string& key : plan.keys) row += key.size() + 4;
  size_t size = (end - first) * row;
  const int64_t carried = schema.carried_columns();
  for (int64_t i = first * carried; rows.carried && i < end * carried; ++i)
    size += (plan.keys.empty() ? 2 : 6) * (*rows.carried)[i].size();
  return size;
}

char* put_carried(char* out, const Style& style, const Run& run, std::string_view text, bool starts_line) {
  if (run.kind == Run::Kind::text) return put_cell(out, text, style.separator, starts_line);
  return put_cell(out, text.empty() && style.separator == kSpaces ? "NaN" : with_mark(text, style),
                  style.separator, false);
}

// Readers skip a line of bare separators, so such a row starts with a quoted empty cell.
char* end_line(char* line, char* out, char separator) {
  if (std::all_of(line, out, [&](char c) { return c == separator; })) {
    out = std::fill_n(out, 2, separator);
    line[0] = line[1] = '"';
  }
  out[-1] = '\n';
  return out;
}

template <class T>
char* put_separated_row(char* out, const RowPlan& plan, RowCells<T>& cells) {
  char* const line = out;
  for (const Run& run : plan.runs) {
    if (run.kind == Run::Kind::values) {
      out = cells.values.put(out, run.first * cells.parts, run.count * cells.parts);
      continue;
    }
    if (run.kind != Run::Kind::time) {
      out = put_carried(out, plan.style, run, cells.carried(run.first), out == line);
    } else if (cells.times) {
      out = cells.times->put(out, run.first, out == line);
    }
    *out++ = plan.style.separator;
  }
  return end_line(line, out, plan.style.separator);
}

// Writes at most 6 × size + 2 bytes.
char* put_json_string(char* out, std::string_view text) {
  *out++ = '"';
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '\n') {
      *out++ = '\\';
      *out++ = c == '\n' ? 'n' : c;
    } else if (static_cast<unsigned char>(c) < ' ') {
      out = fmt::format_to(out, "\\u{:04x}", int{c});
    } else {
      *out++ = c;
    }
  }
  *out++ = '"';
  return out;
}

// Makes the number from `start` to `end` valid JSON, and returns its new end. Readers take a column's type
// from its first rows, so a float keeps a point.
char* finish_json_number(char* start, char* end, bool is_float) {
  if (start == end) return std::copy_n("null", 4, start);
  if (end[-1] == 'f') return std::copy_n("1e999", 5, end - 3);  // JSON has no word for "inf".
  const bool needs_point = is_float && std::none_of(start, end, [](char c) { return c == '.' || c == 'e'; });
  return needs_point ? std::copy_n(".0", 2, end) : end;
}

char* put_json_carried(char* out, const Run& run, std::string_view text) {
  const auto number = run.kind == Run::Kind::number ? read_number(text, {}) : std::nullopt;
  if (!number) return text.empty() ? finish_json_number(out, out, false) : put_json_string(out, text);
  const bool is_integer = std::ranges::all_of(number->text, is_digit) && !number->text.starts_with('0');
  return is_integer ? std::ranges::copy(number->text, out).out
                    : finish_json_number(out, fmt::format_to(out, "{}", value_of<double>(*number)), false);
}

template <class T>
char* put_json_row(char* out, const RowPlan& plan, const Schema& schema, RowCells<T>& cells) {
  const int parts = cells.parts;
  auto key = plan.keys.begin();
  for (const Run& run : plan.runs) {
    if (run.kind == Run::Kind::values) {
      for (int64_t cell = run.first * parts; cell < (run.first + run.count) * parts; ++cell) {
        out = std::ranges::copy(*key++, out).out;
        const bool is_float =
            std::is_floating_point_v<T> && schema.type_of(cell / parts) == ColumnType::number;
        out = finish_json_number(out, cells.values.put(out, cell, 1) - 1, is_float);
      }
      continue;
    }
    out = std::ranges::copy(*key++, out).out;
    if (run.kind != Run::Kind::time) {
      out = put_json_carried(out, run, cells.carried(run.first));
    } else if (cells.times) {
      if (plan.style.has_dates()) *out++ = '"';
      out = cells.times->put(out, run.first, false);
      if (plan.style.has_dates()) *out++ = '"';
    }
  }
  return std::copy_n("}\n", 2, out);
}

}  // namespace

std::vector<std::string> json_keys(const std::vector<std::string>& names) {
  const std::set<std::string> given(names.begin(), names.end());
  std::map<std::string, int> uses;
  std::vector<std::string> keys;
  for (const std::string& name : names) {
    std::string unique = name;
    int& use = ++uses[name];
    while (use > 1 && given.contains(unique = fmt::format("{}_{}", name, use))) ++use;
    std::string key(6 * unique.size() + 3, keys.empty() ? '{' : ',');
    key.resize(put_json_string(&key[1], unique) - key.data());
    keys.push_back(key + ':');
  }
  return keys;
}

std::string with_mark(std::string_view text, const Style& style) {
  std::string marked(text);
  if (style.decimal != '.' && read_number(marked, {})) std::ranges::replace(marked, '.', style.decimal);
  return marked;
}

Bytes text_of_rows(const RowPlan& plan, const Schema& schema, const Rows& rows, int64_t first, int64_t end) {
  const Bytes bytes = allocate_bytes(most_bytes(plan, schema, rows, first, end));
  char* const start = bytes.as<char>().data();
  const char* const stop = with_scalar(schema.type.scalar, [&]<class T>(T) {
    char* out = start;
    for (RowCells<T> cells(plan, schema, rows, first, end); cells.row < end; cells.next_row())
      out = plan.keys.empty() ? put_separated_row(out, plan, cells) : put_json_row(out, plan, schema, cells);
    return out;
  });
  return bytes.slice(0, stop - start);
}

}  // namespace sig::csv
