#include "formats/csv/read/plain_cells.h"

#include <algorithm>
#include <limits>

#include "formats/text/plain_number.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv/read/plain_cells.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "formats/text/byte_bits-inl.h"

#ifndef SIG_CSV_PLAIN_CELLS_ONCE
#define SIG_CSV_PLAIN_CELLS_ONCE
namespace sig::csv {
namespace {

// How to read a number of up to 15 characters.
struct alignas(32) Form {
  std::array<uint8_t, 16> places;  // Where each digit is, with the last at the right. 0x80 gives a zero.
  std::array<double, 2> divisors;  // Without and with a minus.
};

// Indexed by the number's length and the position of its decimal mark (the length, if it has no mark).
[[maybe_unused]] constexpr auto kForms = [] {
  std::array<std::array<Form, 16>, 16> forms{};
  for (int size = 0; size < 16; ++size) {
    for (int mark = 0; mark <= size; ++mark) {
      Form& form = forms[size][mark];
      for (int to = 15, from = size - 1; to >= 0; --to, --from) {
        if (from == mark) --from;
        form.places[to] = from < 0 ? 0x80 : from;
      }
      const auto divisor = static_cast<double>(kPowersOfTen[std::max(size - mark - 1, 0)]);
      form.divisors = {divisor, -divisor};
    }
  }
  return forms;
}();

}  // namespace
}  // namespace sig::csv
#endif

HWY_BEFORE_NAMESPACE();
namespace sig::csv::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR
HWY_INLINE int64_t number_of(hn::Vec<hn::Full128<uint8_t>> digits) {
  const hn::Full128<uint16_t> d16;
  const hn::Full128<uint32_t> d32;
  const hn::Full128<uint64_t> d64;
  const auto twos = hn::ShiftRight<8>(hn::BitCast(d16, digits) * hn::Set(d16, 10 << 8 | 1));
  const auto fours = hn::ShiftRight<16>(hn::BitCast(d32, twos) * hn::Set(d32, 100 << 16 | 1));
  const auto eights = hn::MulEven(fours, hn::Set(d32, 10'000)) + hn::ShiftRight<32>(hn::BitCast(d64, fours));
  return static_cast<int64_t>(hn::GetLane(eights) * 100'000'000 + hn::ExtractLane(eights, 1));
}

// No branch depends on the sign or the number of digits, which would be mispredicted for every other value.
template <class T>
HWY_INLINE const char* parse_short_value(const char* at, char mark, T& value) {
  const auto bytes = load_bytes(at);
  const auto digits = bytes - hn::Set(kBytes, '0');
  const auto is_digit = hn::Min(digits, hn::Set(kBytes, 9)) == digits;
  const uint32_t minus = *at == '-' ? 1 : 0;
  const uint32_t others = ~(bits_of(is_digit) | minus);
  const int size = std::countr_zero(others & ~bits_of(bytes == hn::Set(kBytes, mark)));
  const int point = std::countr_zero(others);
  if (size == 16 || point == static_cast<int>(minus) || std::countr_zero(others & (others - 1)) < size ||
      (at[size] | 0x20) == 'e') {
    return nullptr;
  }
  const Form& form = kForms[size][point];
  const auto ordered =
      hn::TableLookupBytesOr0(hn::IfThenElseZero(is_digit, digits), load_bytes(&form.places));
  // A double holds both the digits and the power of ten exactly, so one division rounds correctly.
  const double quotient = static_cast<double>(number_of(ordered)) / form.divisors[minus];
  // Rounding to double and then to float is wrong only if the double is midway between two floats.
  if (std::is_same_v<T, float> && std::bit_cast<uint64_t>(quotient) % (1 << 29) == 1 << 28) return nullptr;
  value = static_cast<T>(quotient);
  return at + size;
}
#else
template <class T>
const char* parse_short_value(const char* /*at*/, char /*mark*/, T& /*value*/) {
  return nullptr;
}
#endif

template <class T>
HWY_INLINE const char* parse_value(const char* at, const char* end, char mark, T& value) {
  const char* const stop = end - at >= 16 ? parse_short_value(at, mark, value) : nullptr;
  return stop != nullptr ? stop : parse_long_value(at, end, mark, value);
}

template <class T>
HWY_INLINE size_t parse_cells(const TablePlan& plan, Cursor& cursor, size_t first, T* row, int64_t& time) {
  const Column* const columns = plan.columns.data();
  const Column* const end = columns + plan.columns.size();
  const Column* column = columns + first;
  for (; column != end && column->quick && !cursor.row_ended(); ++column) {
    const auto parse = [&](const char* at) HWY_ATTR __attribute__((always_inline)) {
      return column->role == Column::Role::time
                 ? parse_time(at, cursor.end(), column->marks.decimal, plan.time_scale(), time)
                 : parse_value(at, cursor.end(), column->marks.decimal, row[column->index]);
    };
    const char* const at = cursor.at();
    const char* stop = nullptr;
    if (*at == '"') [[unlikely]] {
      stop = plan.has_numeric_names ? nullptr : parse(at + 1);
      if (stop == nullptr || *stop != '"') break;
      ++stop;
    } else if (stop = parse(at); stop == nullptr) [[unlikely]] {
      // An empty cell is a missing value, once a number has shown that the row is not empty.
      if (column == columns + first || column->role == Column::Role::time) break;
      row[column->index] = std::numeric_limits<T>::quiet_NaN();
      stop = at;
    }
    if (!cursor.end_cell_at(stop)) break;
  }
  return column - columns;
}

// Works on a copy of the cursor, which can stay in registers.
template <class T>
HWY_INLINE size_t parse_some(const TablePlan& plan, Cursor& cursor, size_t column, T* row, int64_t& time) {
  Cursor moved = cursor;
  column = parse_cells(plan, moved, column, row, time);
  cursor = moved;
  return column;
}

// Returns the end of a text cell, or null if it is quoted, padded, or near `end`.
HWY_INLINE const char* skip_text(const char* at, const char* end, char separator) {
  const char* stop = at;
#if HWY_TARGET != HWY_SCALAR
  for (int size = 16; size == 16; stop += size) {
    if (end - stop < 16) return nullptr;
    const auto bytes = load_bytes(stop);
    const auto is_end = hn::Or(bytes == hn::Set(kBytes, separator),
                               hn::Or(bytes == hn::Set(kBytes, '\n'), bytes == hn::Set(kBytes, '\r')));
    size = std::countr_zero(bits_of(is_end) | 1U << 16);
  }
#else
  while (stop != end && *stop != separator && !is_line_end(*stop)) ++stop;
#endif
  return stop != at && (*at == '"' || is_padding(*at) || is_padding(stop[-1])) ? nullptr : stop;
}

// Returns the start of the next row, or null if this one needs the general parser.
template <class T>
HWY_INLINE const char* parse_labelled_row(const TablePlan& plan, const char* at, const char* end, T* row,
                                          int64_t& time, std::string_view* texts) {
  const char separator = plan.layout.separator;
  bool has_number = false;
  for (const Column& column : plan.columns) {
    const char* stop = nullptr;
    if (!column.quick) {
      stop = skip_text(at, end, separator);
      if (stop != nullptr && column.role == Column::Role::text) texts[column.index] = {at, stop};
    } else if (column.role == Column::Role::time) {
      stop = parse_time(at, end, column.marks.decimal, plan.time_scale(), time);
    } else if (stop = parse_value(at, end, column.marks.decimal, row[column.index]);
               stop == nullptr && has_number) {
      row[column.index] = std::numeric_limits<T>::quiet_NaN();
      stop = at;
    }
    has_number = has_number || column.quick;
    if (stop == nullptr) return nullptr;
    if (&column == &plan.columns.back()) {
      if (*stop == '\r' && stop + 1 != end) ++stop;
      return *stop == '\n' ? stop + 1 : nullptr;
    }
    if (*stop != separator) return nullptr;
    at = stop + 1;
  }
  return nullptr;
}

template <class T>
HWY_INLINE int64_t parse_labelled(const TablePlan& plan, Cursor& cursor, T* rows, int64_t* times,
                                  TextCells& texts) {
  std::vector<std::string_view> cells(plan.schema.carried_columns());
  const char* at = cursor.at();
  int64_t count = 0;
  // A row that starts with one of these may be a comment.
  for (; at != cursor.end() && *at != '#' && *at != '%' && *at != ';' && *at != '/'; ++count) {
    int64_t time = 0;
    const char* next =
        parse_labelled_row(plan, at, cursor.end(), rows + count * plan.schema.columns, time, cells.data());
    if (next == nullptr) break;
    if (times != nullptr) times[count] = time;
    for (const std::string_view cell : cells) texts.add(cell);
    at = next;
  }
  cursor.skip_lines(count, at);
  return count;
}

}  // namespace

size_t double_cells(const TablePlan& plan, Cursor& cursor, size_t column, double* row, int64_t& time) {
  return parse_some(plan, cursor, column, row, time);
}
int64_t double_labelled(const TablePlan& plan, Cursor& cursor, double* rows, int64_t* times,
                        TextCells& texts) {
  return parse_labelled(plan, cursor, rows, times, texts);
}
int64_t float_labelled(const TablePlan& plan, Cursor& cursor, float* rows, int64_t* times, TextCells& texts) {
  return parse_labelled(plan, cursor, rows, times, texts);
}
size_t float_cells(const TablePlan& plan, Cursor& cursor, size_t column, float* row, int64_t& time) {
  return parse_some(plan, cursor, column, row, time);
}

}  // namespace sig::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::csv {

HWY_EXPORT(double_cells);
HWY_EXPORT(float_cells);
HWY_EXPORT(double_labelled);
HWY_EXPORT(float_labelled);

bool may_have_labelled_rows(const TablePlan& plan) {
  const auto is_plain = [](const Column& column) {
    return column.quick || column.role == Column::Role::text || column.role == Column::Role::unused;
  };
  const bool has_plain_time =
      plan.time.kind == TimeColumns::Kind::none || plan.time.kind == TimeColumns::Kind::number;
  return has_plain_time && plan.schema.carried_columns() > 0 && !plan.has_numeric_names &&
         plan.filters.empty() && plan.layout.separator != kSpaces &&
         std::ranges::all_of(plan.columns, is_plain) && std::ranges::any_of(plan.columns, &Column::quick);
}

int64_t parse_labelled_rows(const TablePlan& plan, Cursor& cursor, double* rows, int64_t* times,
                            TextCells& texts) {
  return HWY_DYNAMIC_DISPATCH(double_labelled)(plan, cursor, rows, times, texts);
}
int64_t parse_labelled_rows(const TablePlan& plan, Cursor& cursor, float* rows, int64_t* times,
                            TextCells& texts) {
  return HWY_DYNAMIC_DISPATCH(float_labelled)(plan, cursor, rows, times, texts);
}

size_t parse_plain_cells(const TablePlan& plan, Cursor& cursor, size_t column, double* row, int64_t& time) {
  return HWY_DYNAMIC_DISPATCH(double_cells)(plan, cursor, column, row, time);
}
size_t parse_plain_cells(const TablePlan& plan, Cursor& cursor, size_t column, float* row, int64_t& time) {
  return HWY_DYNAMIC_DISPATCH(float_cells)(plan, cursor, column, row, time);
}

}  // namespace sig::csv
#endif
