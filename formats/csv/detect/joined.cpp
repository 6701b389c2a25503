#include "formats/csv/detect/joined.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "formats/csv/detect/header.h"
#include "formats/table/labels.h"

namespace sig::csv {
namespace {

std::string_view name_in(const Cell& cell) { return trimmed(without_bom(cell.text)); }

// Not "<0.5" or "#DIV/0!".
bool may_be_name(std::string_view word) {
  return is_letter(word[0]) || (word[0] & 0x80) != 0 || word[0] == '_' || word[0] == '[' || word[0] == '(';
}

bool holds_values_at(const Layout& layout, size_t column) {
  return column < layout.width && layout.holds_values[column];
}

// Whether the line's last number is closer to the header's last knot than the header's first knot is.
bool ends_near_knots(const Record& line, const Layout& layout) {
  const auto value = [](std::string_view text) {
    const auto number = read_number(text, {});
    return number ? value_of<double>(*number) : NAN;
  };
  const auto first =
      std::ranges::find_if(layout.names, [&](const std::string& name) { return !std::isnan(value(name)); });
  if (first == layout.names.end()) return false;
  const double last = value(layout.names.back());
  return std::abs(value(line.text(line.filled - 1)) - last) < std::abs(last - value(*first));
}

// A header of knots has numbers as a row does, but it starts with the same name.
bool is_header_with_numbers(const Record& line, const Layout& layout) {
  const bool has_empty_corner = layout.header_line > 0 && layout.names[0].empty() && line.text(0).empty();
  if (has_empty_corner && has_knots(line, 3) && ends_near_knots(line, layout)) return true;
  const auto lead = std::ranges::find_if(line.cells, [](const SampleCell& c) { return !c.text.empty(); });
  const auto column = static_cast<size_t>(lead - line.cells.begin());
  if (lead->content != Content::word || column >= layout.width) return false;
  const bool is_same = name_in(*lead) == layout.names[column];
  if (is_same && layout.holds_values[column]) return true;
  const bool is_other_time = layout.holds_values[column] && time_likeness(lead->text) == Likeness::exact;
  return (is_same || is_other_time) && read_number(layout.names.back(), {}) && has_knots(line, 2);
}

LineKind judge_words(const Record& line, const Layout& layout) {
  const std::set<std::string_view> names(layout.names.begin(), layout.names.end());
  std::set<std::string_view> in_value_columns;
  bool shares_name = false;
  bool has_stray_word = false;
  for (size_t column = 0; column < line.filled; ++column) {
    if (line.content(column) != Content::word) continue;
    const std::string_view word = name_in(line.cells[column]);
    if (word.empty()) continue;
    const bool is_own_name = column < layout.width && word == layout.names[column];
    const bool may_be_label = column < layout.width && !layout.holds_values[column];
    shares_name = shares_name || is_own_name ||
                  (!may_be_label && (names.contains(word) || time_likeness(word) == Likeness::exact));
    if (!holds_values_at(layout, column)) continue;
    if (is_own_name && line.words > 1) return LineKind::other_header;
    in_value_columns.insert(word);
    has_stray_word = has_stray_word || !may_be_name(word) || is_fault_word(word);
  }
  if (has_stray_word || in_value_columns.empty() || line.words < 2) return LineKind::row;
  if (shares_name) return LineKind::other_header;
  const auto value_columns = std::count(layout.holds_values.begin(), layout.holds_values.end(), true);
  return layout.fits(line) && value_columns > 1 && std::ssize(in_value_columns) == value_columns
             ? LineKind::names
             : LineKind::row;
}

bool are_alike(const Record& a, const Record& b) {
  return std::ranges::equal(a.cells, b.cells, {}, &SampleCell::content, &SampleCell::content);
}

// Whether `rows[0]` is the first row of a table. `above` is the line above it, if there is one.
bool starts_table(std::span<const Record> rows, const Record* above, std::span<const std::string> names,
                  const Record& model) {
  const Record& row = rows[0];
  if (!has_values(row) || std::ranges::count(row.cells, Content::number, &SampleCell::content) == 0)
    return false;
  const bool may_be_named = above != nullptr && above->filled == row.filled && !row.after_blank;
  const bool is_named = may_be_named && above->values == 0;
  const bool goes_on =
      is_led_by_value(row) && rows.size() > 1 && has_values(rows[1]) && are_alike(row, rows[1]);
  if ((goes_on || are_alike(row, model)) && (is_named || row.values > 1)) return true;
  const bool has_header = is_named || (may_be_named && has_knots(*above, 2));
  if (!has_header || is_value(row.lead()) != is_value(model.lead())) return false;
  for (size_t column = 0; column < std::min<size_t>(above->filled, names.size()); ++column) {
    if (!names[column].empty() && above->text(column) == names[column]) return true;
  }
  return false;
}

}  // namespace

LineKind judge_line(std::span<const Cell> cells, const Layout& layout, const Options& options) {
  if (layout.header_line > 0) {
    while (cells.size() > layout.width && cells.back().text.empty()) cells = cells.first(cells.size() - 1);
    const auto names = std::span(layout.names).first(std::min(cells.size(), layout.width));
    if (cells.size() >= layout.least && std::ranges::equal(cells, names, {}, name_in))
      return LineKind::same_header;
    if (!order_of_columns(cells, layout).empty()) return LineKind::reordered;
  }
  std::vector<SampleCell> sampled;
  sampled.reserve(cells.size());
  Record line;
  for (const Cell& cell : cells) {
    sampled.push_back({cell, content_of(cell.text, options)});
    line.count(sampled.back().content, sampled.size());
  }
  line.cells = sampled;
  if (line.values == 0) return judge_words(line, layout);
  return is_header_with_numbers(line, layout) ? LineKind::other_header : LineKind::row;
}

std::vector<size_t> order_of_columns(std::span<const Cell> cells, const Layout& layout) {
  if (cells.size() < layout.width || std::ranges::count(layout.names, name_in(cells.back())) == 0) return {};
  std::multimap<std::string_view, size_t> columns;
  for (size_t column = 0; column < layout.width; ++column) columns.emplace(layout.names[column], column);
  std::vector<size_t> order;
  for (const Cell& cell : cells) {
    const auto found = columns.lower_bound(name_in(cell));
    if (found == columns.end() || found->first != name_in(cell)) return {};
    order.push_back(found->second);
    columns.erase(found);
  }
  return order;
}

bool is_damaged_header(std::span<const Cell> cells, const Layout& layout) {
  const auto is_remnant = [](const Cell& cell, std::string_view name) {
    int noise = 0;
    for (const char c : name_in(cell)) {
      const size_t at = name.find(c);
      if (at != std::string_view::npos) {
        name.remove_prefix(at + 1);
      } else if ((c & 0x80) == 0 || ++noise > 3) {
        return false;
      }
    }
    return true;
  };
  if (cells.size() < layout.width) return true;
  // If the sensor restarted in the middle of a row, the start of that row comes before the first name.
  const size_t first = cells[0].text.ends_with(layout.names[0]) ? 1 : 0;
  return std::ranges::equal(cells.subspan(first, layout.width - first),
                            std::span(layout.names).subspan(first), is_remnant);
}

size_t end_of_earlier_table(std::span<const Record> above, std::span<const std::string> names,
                            const Record& row) {
  for (size_t first = 0; first < above.size(); ++first) {
    if (!starts_table(above.subspan(first), first > 0 ? &above[first - 1] : nullptr, names, row)) continue;
    const auto is_past = [&](const Record& r) {
      return !r.is_comment() && (r.cells.size() != above[first].cells.size() || r.values == 0);
    };
    return std::ranges::find_if(above.subspan(first), is_past) - above.begin();
  }
  return 0;
}

}  // namespace sig::csv
