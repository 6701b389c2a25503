#include <fmt/format.h>

#include <algorithm>

#include "formats/keyed/pairs.h"
#include "formats/table/labels.h"
#include "formats/text/chars.h"
#include "formats/text/numbers.h"

namespace sig::csv {
namespace {

constexpr size_t kLongestLabel = 80;

bool starts_label(char c) { return is_letter(c) || c == '_' || (c & 0x80) != 0; }

// Returns the place of the : or = after the label that starts `text`, or npos.
size_t find_label_end(std::string_view text) {
  const size_t end = text.substr(0, kLongestLabel).find_first_of(":=\"");
  if (end == std::string_view::npos || text[end] == '"' || !starts_label(text[0]))
    return std::string_view::npos;
  // The colon in "Mon 10:30" is a clock's.
  const std::string_view word = text.substr(0, end).substr(text.rfind(' ', end) + 1);
  const bool is_clock = !word.empty() && is_digit(word[0]) && text[end] == ':' && end + 1 < text.size() &&
                        is_digit(text[end + 1]);
  return is_clock ? std::string_view::npos : end;
}

// A value may hold spaces, as a date does. It ends before a word that is a label.
size_t find_value_end(std::string_view text) {
  for (size_t space = text.find(' '); space != std::string_view::npos;) {
    const size_t next = text.find(' ', space + 1);
    if (find_label_end(text.substr(space + 1, next - space - 1)) != std::string_view::npos) return space;
    space = next;
  }
  return text.size();
}

void add_labelled(std::string_view label, std::string_view value, Pairs& pairs) {
  const size_t digits = std::min(value.find_first_not_of("+-.,0123456789"), value.size());
  const std::string_view unit = trimmed(value.substr(digits));
  const bool starts_with_number = std::ranges::any_of(value.substr(0, digits), is_digit);
  if (starts_with_number && is_unit(unit) && !read_number(value, {}))
    return pairs.add(fmt::format("{} ({})", label, unit), value.substr(0, digits), Pairs::Kind::number);
  const bool is_number = starts_with_number && (unit.empty() || read_number(value, {}));
  pairs.add(label, value,
            is_number       ? Pairs::Kind::number
            : value.empty() ? Pairs::Kind::null
                            : Pairs::Kind::text);
}

}  // namespace

std::optional<Message> split_serial_line(std::string_view line, Pairs& pairs) {
  // Arduino's serial monitor puts "12:00:01.123 -> " in front.
  if (const size_t arrow = line.find_first_not_of("0123456789:.");
      arrow > 0 && arrow != std::string_view::npos && line.substr(arrow).starts_with(" -> ")) {
    pairs.add("time", line.substr(0, arrow), Pairs::Kind::text);
    line.remove_prefix(arrow + 4);
  }
  // Between semicolons, a comma before a digit is a decimal mark. Teleplot starts its lines with ">".
  const bool has_semicolons = line.find(';') < line.size() - 1;
  const auto ends_field = [&](const char& c) {
    return c == ';' || c == '\t' || c == '|' || (c == ',' && !(has_semicolons && is_digit((&c)[1])));
  };
  for (std::string_view rest = line.substr(line.starts_with('>') ? 1 : 0); !rest.empty();) {
    std::string_view field(rest.begin(), std::ranges::find_if(rest, ends_field));
    // A tab after a label is padding.
    if (trimmed(field).ends_with(':') && rest.substr(field.size()).starts_with('\t'))
      field = {rest.begin(), std::ranges::find_if(rest.substr(field.size() + 1), ends_field)};
    rest.remove_prefix(std::min(field.size() + 1, rest.size()));
    for (field = trimmed(field); !field.empty();) {
      const size_t mark = find_label_end(field);
      if (mark == std::string_view::npos || pairs.is_full())
        return Message("has {} in place of NAME:VALUE", shown(field));
      const std::string_view label = trimmed(field.substr(0, mark));
      field.remove_prefix(mark + 1);
      const size_t end = find_value_end(field);
      add_labelled(label, trimmed(field.substr(0, end)), pairs);
      field = trimmed(field.substr(end));
    }
  }
  return std::nullopt;
}

}  // namespace sig::csv
