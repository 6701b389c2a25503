#include "elements/formats/csv/writer.h"

#include <fmt/compile.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "elements/formats/csv/cells.h"
#include "elements/formats/csv/numbers.h"
#include "elements/formats/csv/time_text.h"

namespace sig::csv {
namespace {

// The longest number, in quotes, and a separator.
constexpr size_t kMostNumberBytes = 32;
// A piece of this many cells takes about half a millisecond, which pays for a task.
constexpr int64_t kPieceCells = 8192;
constexpr int64_t kPiecesAtOnce = 64;

// Neighbouring cells of a row that are of one kind.
struct Run {
  enum class Kind : uint8_t { values, time, text, number };
  Kind kind;
  int64_t first;  // Among the columns of its kind; text and numbers are counted together.
  int64_t count;
  std::string name;
};

Style plain_style(const Style& input) {
  Style style;
  style.time_name = input.time_name;
  style.unit = input.unit;
  style.elapsed = input.elapsed;
  style.decimals = input.decimals;
  style.has_offset = input.has_offset || !input.zone.empty();
  if (!input.has_dates()) return style;
  const bool is_zulu = std::ranges::any_of(input.patterns, [](const auto& p) { return p.ends_with("%Z"); });
  style.patterns = {fmt::format("{}%H:%M:%S{}", input.has_day ? "%Y-%m-%dT" : "",
                                !style.has_offset ? ""
                                : is_zulu         ? "%Z"
                                                  : "%:z")};
  return style;
}

bool is_time(const SideColumn& column) { return column.kind == SideColumn::Kind::time; }

// In the input's style. Neither the header nor an added time may read back as samples.
bool needs_header(const Format& format, const Style& style) {
  if (format.timing != Timing::none && std::ranges::none_of(format.side, is_time)) return true;
  if (!style.header || format.names.empty()) return false;
  const auto is_number = [](const std::string& name) { return read_number(name, {}).has_value(); };
  return is_from_table(format) || !format.side.empty() || format.type.is_complex() ||
         !std::ranges::all_of(format.names, is_number);
}

std::vector<Run> runs_of(const Format& format, const Style& style, bool plain) {
  std::vector<Run> runs;
  const auto wanted = std::max<int64_t>(std::ssize(style.patterns), 1);
  const bool timed = format.timing != Timing::none;
  const bool in_place = timed && !plain && std::ranges::count_if(format.side, is_time) == wanted;
  for (int64_t i = 0; timed && !in_place && i < wanted; ++i) {
    runs.push_back({Run::Kind::time, i, 1, style.time_name.empty() ? "time" : style.time_name});
  }
  int64_t values = 0;
  const auto add_values_to = [&](int64_t end) {
    if (end > values) runs.push_back({Run::Kind::values, values, end - values, ""});
    values = std::max(values, end);
  };
  int64_t times = 0;
  int64_t carried = 0;
  for (const SideColumn& column : format.side) {
    add_values_to(std::min(column.before, format.columns));
    if (!is_time(column)) {
      const bool is_text = column.kind == SideColumn::Kind::text;
      runs.push_back({is_text ? Run::Kind::text : Run::Kind::number, carried++, 1, column.name});
    } else if (in_place) {
      runs.push_back({Run::Kind::time, times++, 1, column.name});
    }
  }
  add_values_to(format.columns);
  return runs;
}

// The first columns of knn's result are rows, which rounding would turn into others.
int64_t index_columns_of(const Format& format) {
  int64_t count = 0;
  if (const auto entry = format.style.find("index-columns"); entry != format.style.end())
    std::from_chars(entry->second.data(), entry->second.data() + entry->second.size(), count);
  return count;
}

class TableWriter : public Writer {
 public:
  TableWriter(const Settings& settings, const Format& format, const WriteContext& context)
      : sink_(context.sink),
        plain_(settings.text("style") == "plain"),
        digits_(static_cast<int>(settings.integer("digits"))),
        index_columns_(index_columns_of(format)),
        style_(plain_ ? plain_style(load_style(format)) : load_style(format)),
        runs_(runs_of(format, style_, plain_)),
        carried_columns_(format.carried_columns()),
        header_(header_of(format)) {}

  void write(const Format& format, const Rows& rows) override {
    write_header();
    const int64_t piece_rows = std::max<int64_t>(kPieceCells / (format.columns * format.type.parts + 1), 1);
    const int64_t at_once = std::clamp<int64_t>(
        kPiecesAtOnce * kPieceCells / (format.columns + 1) / piece_rows, 1, kPiecesAtOnce);
    for (int64_t first = 0; first < rows.count; first += at_once * piece_rows) {
      std::vector<Bytes> pieces(std::min(at_once, (rows.count - first + piece_rows - 1) / piece_rows));
      const auto make_piece = [&](size_t piece) {
        const int64_t begin = first + static_cast<int64_t>(piece) * piece_rows;
        pieces[piece] = with_scalar(format.type.scalar, [&](auto zero) {
          return text_of<decltype(zero)>(format, rows, begin, std::min(begin + piece_rows, rows.count));
        });
      };
      if (pieces.size() == 1) {
        make_piece(0);
      } else {
        tbb::parallel_for(size_t{0}, pieces.size(), make_piece);
      }
      for (Bytes& piece : pieces) sink_.write(std::move(piece));
    }
  }

  void finish() override { write_header(); }

 private:
  [[nodiscard]] std::string with_mark(std::string_view number) const {
    std::string text(number);
    if (style_.decimal != '.' && read_number(text, {})) std::ranges::replace(text, '.', style_.decimal);
    return text;
  }

  [[nodiscard]] std::string header_of(const Format& format) const {
    if (!plain_ && !needs_header(format, style_)) return "";
    std::string line = style_.header_mark;
    const bool had_names = !format.names.empty() && load_style(format).header;
    bool is_first = true;
    const auto add = [&](const std::string& name) {
      if (!std::exchange(is_first, false)) line += style_.separator;
      append_cell(line, name, style_.separator, line.empty());
    };
    for (const Run& run : runs_) {
      // Between spaces, one name stands over a date and its time.
      if (run.kind == Run::Kind::time && run.first > 0 && run.name.empty() && style_.separator == kSpaces)
        continue;
      if (run.kind != Run::Kind::values) {
        add(run.name.empty() && !had_names ? fmt::format("carried{}", run.first + 1) : run.name);
        continue;
      }
      for (int64_t i = run.first; i < run.first + run.count; ++i) {
        const std::string name =
            format.names.empty() ? fmt::format("column{}", i + 1) : with_mark(format.names[i]);
        add(format.type.is_complex() ? name + ".re" : name);
        if (format.type.is_complex()) add(name + ".im");
      }
    }
    return line + '\n';
  }

  void write_header() {
    if (header_.empty()) return;
    const Bytes bytes = allocate_bytes(header_.size());
    std::memcpy(bytes.data, header_.data(), header_.size());
    header_ = {};
    sink_.write(bytes);
  }

  template <class T>
  char* put_value(char* out, T value, int64_t column) const {
    if constexpr (std::is_integral_v<T>) {
      return fmt::format_to(out, FMT_COMPILE("{}"), int{value});
    } else {
      if (std::isnan(value)) return style_.separator == kSpaces ? std::copy_n("NaN", 3, out) : out;
      const int digits = column < index_columns_ ? 0 : digits_;
      char* end =
          digits == 0
              ? fmt::format_to(out, FMT_COMPILE("{}"), value)
              : std::to_chars(out, out + kMostNumberBytes, value, std::chars_format::general, digits).ptr;
      char* const point = style_.decimal == '.' ? end : std::find(out, end, '.');
      if (point == end) return end;
      *point = style_.decimal;
      if (style_.decimal != style_.separator) return end;
      std::copy_backward(out, end, end + 1);
      *out = end[1] = '"';
      return end + 2;
    }
  }

  [[nodiscard]] size_t most_bytes(const Format& format, const Rows& rows, int64_t first, int64_t end) const {
    size_t row = format.columns * format.type.parts * kMostNumberBytes + runs_.size() * 4 + 128;
    for (const std::string& pattern : style_.patterns) row += 32 * pattern.size();
    size_t size = (end - first) * row;
    for (int64_t i = first * carried_columns_; rows.carried && i < end * carried_columns_; ++i) {
      size += 2 * (*rows.carried)[i].size();
    }
    return size;
  }

  void append_side_cell(std::string& cell, const Run& run, std::string_view text, bool starts_line) const {
    if (run.kind != Run::Kind::number) return append_cell(cell, text, style_.separator, starts_line);
    append_cell(cell, text.empty() && style_.separator == kSpaces ? "NaN" : with_mark(text), style_.separator,
                false);
  }

  template <class T>
  [[nodiscard]] Bytes text_of(const Format& format, const Rows& rows, int64_t first, int64_t end) const {
    Bytes bytes = allocate_bytes(most_bytes(format, rows, first, end));
    char* const start = bytes.as<char>().data();
    char* out = start;
    std::optional<TimeText> times;
    if (format.timing != Timing::none) times.emplace(format, style_, rows, first);
    const bool times_need_quotes = style_.has_dates() || style_.decimal == style_.separator;
    const int parts = format.type.parts;
    const char separator = style_.separator;
    std::string cell;
    for (int64_t row = first; row < end; ++row) {
      char* const line = out;
      const T* const values = rows.values.as<const T>().data() + row * format.columns * parts;
      for (const Run& run : runs_) {
        if (run.kind == Run::Kind::values) {
          for (int64_t i = run.first * parts; i < (run.first + run.count) * parts; ++i) {
            out = put_value(out, values[i], i);
            *out++ = separator;
          }
          continue;
        }
        std::string_view text;
        if (run.kind != Run::Kind::time) {
          if (rows.carried) text = (*rows.carried)[row * carried_columns_ + run.first];
        } else if (times) {
          text = times->cell(run.first);
        }
        if (run.kind != Run::Kind::time || times_need_quotes) {
          cell.clear();
          append_side_cell(cell, run, text, out == line);
          text = cell;
        }
        out = std::ranges::copy(text, out).out;
        *out++ = separator;
      }
      out = end_line(line, out);
      if (times) times->next_row();
    }
    bytes.size = out - start;
    return bytes;
  }

  // Readers skip a line of bare separators, so such a row starts with a quoted empty cell.
  char* end_line(char* line, char* out) const {
    if (std::all_of(line, out, [&](char c) { return c == style_.separator; })) {
      out = std::fill_n(out, 2, style_.separator);
      line[0] = line[1] = '"';
    }
    out[-1] = '\n';
    return out;
  }

  ByteSink& sink_;
  bool plain_;
  int digits_;
  int64_t index_columns_;
  Style style_;
  std::vector<Run> runs_;
  int64_t carried_columns_;
  std::string header_;  // Until it is written.
};

}  // namespace

std::unique_ptr<Writer> make_writer(const Settings& settings, const Format& format,
                                    const WriteContext& context) {
  return std::make_unique<TableWriter>(settings, format, context);
}

}  // namespace sig::csv
