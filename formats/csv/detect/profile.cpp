#include "formats/csv/detect/profile.h"

#include <algorithm>

#include "formats/table/labels.h"
#include "formats/table/names.h"
#include "kernels/base/error.h"

namespace sig::csv {
namespace {

using Other = Marks::Other;

// Counts of up to 9 digits are measurements, which f32 may round like any other.
bool is_too_long(const Number& integer, Scalar scalar) {
  const size_t digits = integer.text.size() - (integer.text.starts_with('-') ? 1 : 0);
  if (digits < (scalar == Scalar::f32 ? 10 : 16)) return false;
  const auto decimal = decimal_of(integer);
  if (!decimal || decimal->exponent != 0) return true;
  const double held = scalar == Scalar::f32 ? value_of<float>(integer) : value_of<double>(integer);
  return static_cast<Int128>(held) != decimal->digits;
}

void add_number(Profile& profile, const Record& row, size_t column, const Options& options) {
  const auto number = read_number(row.text(column), default_marks(options));
  if (!number) return;
  ++profile.numbers;
  profile.points += number->shows == '.' ? 1 : 0;
  profile.commas += number->shows == ',' ? 1 : 0;
  profile.grouped = profile.grouped || number->grouped;
  if (number->doubtful != 0 && (profile.doubtful == nullptr || number->doubtful < profile.doubtful_mark)) {
    profile.doubtful = &row;  // A comma sorts first, and is the more doubtful.
    profile.doubtful_mark = number->doubtful;
  }
  if (number->shows == 0 && number->doubtful == 0 && number->text.find_first_of("ei") == std::string::npos) {
    ++profile.integers;
    profile.zero_led = profile.zero_led || (number->text.size() > 1 && number->text[0] == '0');
    profile.too_long = profile.too_long || is_too_long(*number, options.type.scalar);
    const auto decimal = number->text.size() > 15 ? decimal_of(*number) : std::nullopt;
    if (const Int128 size = decimal ? std::max(decimal->digits, -1 - decimal->digits) : 0;
        size >= Int128{1} << 53) {
      ++profile.long_integers;
      profile.largest = std::max(profile.largest, size);
    }
  }
}

bool is_decorated_number(std::string_view cell) {
  const size_t first = cell.find_first_not_of("($");
  const size_t end = std::min(cell.find_first_not_of("+-0123456789., ", first), cell.size());
  if (first >= end) return false;
  std::string_view number = trimmed(cell.substr(first, end - first));
  if (number.ends_with('-')) number.remove_suffix(1);
  const std::string_view rest = cell.substr(end);
  return (rest.empty() || rest == ")" || rest == "€" || is_unit(rest)) && read_number(number, {});
}

Marks own_marks(const Profile& profile) {
  const char decimal = profile.commas > profile.points ? ',' : '.';
  if (profile.points > 0 && profile.commas > 0) return {decimal, Other::likely_decimal};
  return {decimal, profile.grouped ? Other::thousands : Other::likely_thousands};
}

bool proves_mark(const Profile& profile) {
  return profile.is_numeric() && profile.points + profile.commas > 0;
}

}  // namespace

ColumnType Profile::type(std::string_view name, Scalar scalar, bool prefers_numbers) const {
  if (!is_numeric()) return ColumnType::text;
  if (integers < numbers)
    return too_long && scalar == Scalar::f64 && largest <= UINT64_MAX ? ColumnType::whole
                                                                      : ColumnType::number;
  // Readings can have leading zeros too, so 007 is an identifier only under a name such as "id".
  const bool is_named_id = (zero_led || too_long) && names_identifier(name);
  const bool is_past_type = too_long && (scalar == Scalar::f32 || largest > UINT64_MAX);
  if (is_past_type || (!prefers_numbers && (is_named_id || (too_long && long_integers == integers))))
    return ColumnType::text;
  if (scalar == Scalar::f32 || largest > UINT64_MAX) return ColumnType::number;
  if (long_integers == 0) return ColumnType::whole;
  return largest > INT64_MAX ? ColumnType::u64 : ColumnType::i64;
}

std::vector<Profile> profile_columns(SampleRows rows, size_t width, const Options& options) {
  std::vector<Profile> profiles(width);
  for (const Record* row : rows) {
    for (size_t column = 0; column < width; ++column) {
      Profile& profile = profiles[column];
      const Content content = row->content(column);
      if (content == Content::number) add_number(profile, *row, column, options);
      profile.dates += content == Content::date ? 1 : 0;
      profile.clocks += content == Content::clock ? 1 : 0;
      if (content == Content::word && profile.words++ == 0) profile.first_word = row->text(column);
      if (content == Content::word && row->text(column) != profile.first_word)
        profile.has_several_words = true;
      if (content == Content::word && is_decorated_number(row->text(column)) && profile.decorated++ == 0) {
        profile.decorated_row = row;
      }
    }
  }
  return profiles;
}

char settle_marks(std::span<Profile> profiles, const Layout& layout, const Options& options) {
  if (options.decimal != 0) {
    for (Profile& profile : profiles) profile.marks = default_marks(options);
    return options.decimal;
  }
  int64_t points = 0;
  int64_t commas = 0;
  bool doubtful_commas = false;
  for (const Profile& profile : profiles) {
    if (!profile.is_numeric()) continue;
    points += profile.points;
    commas += profile.commas;
    doubtful_commas = doubtful_commas || profile.doubtful_mark == ',';
  }
  for (size_t i = 0; i < layout.names.size() && points + commas == 0; ++i) {
    const auto knot = read_number(layout.names[i], {});
    if (knot && knot->shows == ',') ++commas;
  }
  const bool proven = points + commas > 0;
  const bool by_commas = layout.separator == ',';
  const char table = (proven ? commas > points : doubtful_commas && !by_commas) ? ',' : '.';
  for (Profile& profile : profiles) {
    profile.guessed_marks = !proven;
    if (proves_mark(profile)) {
      profile.marks = own_marks(profile);
    } else if (proven || by_commas) {
      profile.marks = {table, Other::likely_thousands};
    } else {
      profile.marks = {profile.doubtful_mark == 0 ? Marks::kUnseen : table, Other::likely_decimal};
    }
  }
  return table;
}

bool report_doubt(const Profile& profile, size_t column, const Layout& layout, Reporter& reporter) {
  const char mark = profile.doubtful_mark;
  const bool by_commas = layout.separator == ',';
  // Points with three decimals in every cell are usual, except between semicolons.
  const bool is_usual = mark == '.' && (by_commas || (layout.separator != ';' && profile.integers == 0));
  if (mark == 0 || is_usual || !profile.guessed_marks) return false;
  const Location where = at_line(profile.doubtful->line);
  const Message doubt("the {} in {} of {} could be a decimal or a thousands mark",
                      mark == ',' ? "comma" : "point", shown(profile.doubtful->text(column)),
                      describe_column(layout.names, column));
  if (by_commas) throw Error(where, "{}; give `decimal=comma` or `decimal=point`", doubt);
  reporter.warn(Code::guessed, where, "{}, and is read as a decimal mark; `decimal` settles it", doubt);
  return true;
}

}  // namespace sig::csv
