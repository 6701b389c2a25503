// scan_date: reads a date in any usual spelling, and notes that spelling.
#include <algorithm>
#include <array>

#include "formats/table/dates.h"
#include "formats/text/chars.h"
#include "formats/text/numbers.h"

namespace sig::csv {
namespace {

int to_int(std::string_view digits) {
  int value = 0;
  for (const char c : digits) value = value * 10 + (c - '0');
  return value;
}

// Returns the position of `word` in `names`, from 1, or 0 if it is absent. A prefix of three letters matches.
template <size_t N>
int place_in(const std::array<std::string_view, N>& names, std::string_view word) {
  if (word.size() < 3 || word.size() > 9) return 0;
  const std::string lower = lower_case(word);
  const auto* found = std::ranges::find_if(names, [&](std::string_view n) { return n.starts_with(lower); });
  return found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

class Scanner {
 public:
  Scanner(std::string_view text, DateOrder order, std::string* pattern)
      : text_(text), order_(order), pattern_(pattern) {}

  std::optional<Date> scan() {
    if (pattern_ == nullptr && iso_to_seconds()) {
      fraction();
      return (text_.empty() || (half_day() && offset())) && text_.empty() ? std::optional(date_)
                                                                          : std::nullopt;
    }
    const size_t lead = digits().size();
    if (lead > 0 && peek(lead) == ':') return scan_clock();
    if (!(lead >= 8 ? compact_day() : day())) return std::nullopt;
    date_.has_day = true;
    if (date_.has_clock || text_.empty()) return text_.empty() ? std::optional(date_) : std::nullopt;
    if (!copy("T") && !copy(" at ")) copy_any(" ,_-:.");
    return text_.empty() ? date_ : scan_clock();
  }

  std::optional<Date> scan_clock() { return clock() && text_.empty() ? std::optional(date_) : std::nullopt; }

 private:
  // A number or a month's name, and what follows it.
  struct Field {
    std::string_view text;
    int month = 0;
    std::string_view joint;
  };

  [[nodiscard]] char peek(size_t at = 0) const { return at < text_.size() ? text_[at] : '\0'; }
  [[nodiscard]] std::string_view digits(size_t from = 0) const {
    size_t end = from;
    while (is_digit(peek(end))) ++end;
    return text_.substr(std::min(from, text_.size()), end - from);
  }
  [[nodiscard]] std::string_view letters() const {
    return {text_.begin(), std::ranges::find_if_not(text_, is_letter)};
  }
  void note(std::string_view part) {
    if (pattern_ != nullptr) *pattern_ += part;
  }
  std::string_view take(size_t size) {
    const std::string_view part = text_.substr(0, size);
    text_.remove_prefix(part.size());
    return part;
  }
  int take_number(size_t size, std::string_view spelling) {
    note(spelling);
    return to_int(take(size));
  }
  bool copy(std::string_view literal) {
    if (!text_.starts_with(literal)) return false;
    note(take(literal.size()));
    return true;
  }
  void copy_any(std::string_view marks) { note(take(text_.find_first_not_of(marks))); }

  // A short cut for 2026-03-14T10:00:00, which most long files have in every row.
  bool iso_to_seconds() {
    constexpr std::string_view kShape = "0000-00-00T00:00:00";
    if (text_.size() < kShape.size() || is_digit(peek(kShape.size()))) return false;
    bool has_shape = text_[10] == 'T' || text_[10] == ' ';
#pragma GCC unroll 19
    for (size_t i = 0; i < kShape.size(); ++i)
      has_shape &= kShape[i] == '0' ? is_digit(text_[i]) : i == 10 || text_[i] == kShape[i];
    if (!has_shape) return false;
    const auto pair_at = [&](size_t at) { return (text_[at] - '0') * 10 + (text_[at + 1] - '0'); };
    date_ = {.has_day = true,
             .has_clock = true,
             .year = pair_at(0) * 100 + pair_at(2),
             .month = pair_at(5),
             .day = pair_at(8),
             .hour = pair_at(11),
             .minute = pair_at(14),
             .second = pair_at(17),
             .offset = {}};
    take(kShape.size());
    return true;
  }

  // Reads 20260314, or 20260314100000 with a time of day.
  bool compact_day() {
    const size_t size = digits().size();
    if (size > 14 || size % 2 != 0) return false;
    date_.year = take_number(4, "%Y");
    date_.month = take_number(2, "%m");
    date_.day = take_number(2, "%d");
    return size == 8 || clock();
  }

  bool take_field(Field& field) {
    field.text = is_digit(peek()) ? digits() : letters();
    if (field.text.empty()) return false;
    if (!is_digit(peek())) field.month = place_in(kMonths, field.text);
    const bool fits = is_digit(peek()) ? field.text.size() <= 2 || field.text.size() == 4 : field.month != 0;
    take(field.text.size());
    return fits;
  }

  std::string_view take_joint() {
    size_t size = 0;
    while (peek(size) == '-' || peek(size) == '/' || peek(size) == '.' || peek(size) == ' ' ||
           peek(size) == ',') {
      ++size;
    }
    if (size == 0 && (text_.starts_with("年") || text_.starts_with("月"))) size = 3;
    return take(size);
  }

  void assign(const Field& field, char role) {
    const size_t size = field.text.size();
    if (role == 'd') {
      date_.day = to_int(field.text);
      note(size == 1 ? "%-d" : "%d");
    } else if (role == 'y') {
      date_.short_year = size == 2;
      date_.year = to_int(field.text);
      if (size == 2) date_.year += date_.year < 69 ? 2000 : 1900;  // As POSIX has it.
      note(size == 2 ? "%y" : "%Y");
    } else if (field.month != 0) {
      date_.month = field.month;
      note(size > 4 || (size == 4 && field.month != 9) ? "%B" : field.text[1] < 'a' ? "%^b" : "%b");
    } else {
      date_.month = to_int(field.text);
      note(size == 1 ? "%-m" : "%m");
    }
    note(field.joint);
  }

  static bool fits(const Field& field, char role) {
    if (field.month != 0) return role == 'm';
    return role == 'y' ? field.text.size() > 1 : field.text.size() <= 2;
  }

  // "Sat Mar 14 10:00:00 2026", from the clock on.
  bool clock_then_year(const Field& month, const Field& day) {
    if (month.month == 0 || !fits(day, 'd')) return false;
    assign(month, 'm');
    assign(day, 'd');
    if (!clock()) return false;
    copy_any(" ");
    if (digits().size() != 4) return false;
    date_.year = take_number(4, "%Y");
    return true;
  }

  bool day() {
    if (const std::string_view word = letters(); place_in(kWeekdays, word) != 0) {
      note(take(word.size()).size() == 3 ? "%a" : "%A");
      copy_any(", ");
    }
    std::array<Field, 3> fields;
    auto& [first, second, third] = fields;
    if (!take_field(first)) return false;
    first.joint = take_joint();
    if (!take_field(second)) return false;
    if (text_.empty()) {  // 2026-03
      if (first.month != 0 || first.text.size() != 4 || first.joint != "-" || second.text.size() != 2)
        return false;
      assign(first, 'y');
      assign(second, 'm');
      return date_.month >= 1 && date_.month <= 12;
    }
    second.joint = take_joint();
    if (first.month != 0 && peek(digits().size()) == ':') return clock_then_year(first, second);
    if (!take_field(third)) return false;
    if (text_.starts_with("日")) third.joint = take(3);

    const bool named = first.month != 0 || second.month != 0;
    const bool marked = first.joint == second.joint && first.joint.find_first_of("-/.") == 0;
    if (!named && !marked && first.joint != "年") return false;
    std::string_view roles = second.month != 0 || order_ != DateOrder::mdy ? "dmy" : "mdy";
    if (first.month != 0) {
      roles = "mdy";
    } else if (first.text.size() == 4 || (order_ == DateOrder::ymd && third.text.size() <= 2)) {
      roles = "ymd";
    }
    date_.needs_order = !named && first.text.size() != 4;
    for (size_t i = 0; i < fields.size(); ++i) {
      if (!fits(fields[i], roles[i])) return false;
      assign(fields[i], roles[i]);
    }
    return true;
  }

  void fraction() {
    const std::string_view part = digits(1);
    const bool marked = peek() == '.' || peek() == ',' || (peek() == ':' && part.size() == 3);
    if (!marked || part.empty()) return;
    note(take(1));
    note("%f");
    take(date_.read_fraction(part));
  }

  bool clock() {
    date_.has_clock = true;
    const size_t lead = digits().size();
    const char mark = peek(lead);
    const bool marked =
        digits(lead + 1).size() == 2 && (mark == ':' || (lead <= 2 && (mark == '-' || mark == '.')));
    if (lead == 0 || lead > 6 || (!marked && lead % 2 != 0)) return false;
    const auto next_part = [&] {
      if (!marked) return digits().size() >= 2;
      return peek() == mark && digits(1).size() == 2 && copy({&mark, 1});
    };
    const bool minutes_lead = marked && lead <= 2 && peek(lead + 3) == '.' && mark == ':';  // 59:58.7
    date_.has_hour = !minutes_lead;
    if (!minutes_lead) date_.hour = take_number(marked ? lead : 2, lead == 1 ? "%-H" : "%H");
    if (minutes_lead || next_part()) {
      date_.minute = take_number(minutes_lead ? lead : 2, "%M");
      if (next_part()) {
        date_.second = take_number(2, "%S");
        fraction();
      }
    }
    return text_.empty() || (half_day() && offset());
  }

  bool half_day() {
    const size_t gap = peek() == ' ' ? 1 : text_.starts_with("\u202F") ? 3 : 0;
    const char half = static_cast<char>(peek(gap) | 0x20);
    const bool dotted = peek(gap + 1) == '.' && (peek(gap + 2) | 0x20) == 'm' && peek(gap + 3) == '.';
    if ((half != 'a' && half != 'p') || (!dotted && (peek(gap + 1) | 0x20) != 'm')) return true;
    note(take(gap));
    note(take(dotted ? 4 : 2)[0] == half ? "%P" : "%p");
    if (pattern_ != nullptr && !replace_first(*pattern_, "%H", "%I")) replace_first(*pattern_, "%-H", "%-I");
    if (date_.hour > 12) return half == 'p';
    date_.hour = date_.hour % 12 + (half == 'p' ? 12 : 0);
    return true;
  }

  bool offset() {
    if (peek() == ' ' && !is_digit(peek(1))) copy(" ");
    if (const std::string_view name = letters(); !name.empty()) {
      date_.set_zone(take(name.size()));
      // An unknown word counts as a zone only if it looks like one, such as "BST".
      if (!date_.offset) {
        note("%:z");
        return name.size() >= 3 && name.size() <= 5 && name == date_.zone.data() && name.ends_with('T');
      }
      note(date_.offset != 0 ? "%:z" : name.size() == 1 ? "%Z" : name);
      if (date_.offset != 0 || name.size() == 1) return true;
    }
    if (peek() != '+' && peek() != '-') return true;
    note(digits(1).size() == 4 ? "%z" : "%:z");
    date_.offset = take_offset(text_);
    date_.zone = {};
    // A zone's name after the offset adds nothing: "+0100 CET", "+01:00[Europe/Berlin]".
    if (peek() == '[' || (peek() == ' ' && (is_letter(peek(1)) || peek(1) == '('))) take(text_.size());
    return date_.offset.has_value();
  }

  std::string_view text_;
  DateOrder order_;
  std::string* pattern_;
  Date date_;
};

}  // namespace

std::optional<Date> scan_date(std::string_view text, DateOrder order, std::string* pattern) {
  return Scanner(trimmed(text), order, pattern).scan();
}

std::optional<Date> scan_clock(std::string_view text, std::string* pattern) {
  return Scanner(trimmed(text), DateOrder::unknown, pattern).scan_clock();
}

}  // namespace sig::csv
