// Parses a window of text in three passes: find where cells end; check the rows and copy each value's last 16
// bytes; convert the values, one in each SIMD lane. No cell depends on the one before it.

#include "formats/csv/read/plain_rows.h"

#include <algorithm>
#include <cmath>

#include "formats/text/numbers.h"
#include "formats/text/plain_number.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv/read/plain_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sig::csv::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET != HWY_SCALAR && HWY_HAVE_FLOAT64
constexpr hn::ScalableTag<double> kReals;
constexpr hn::RebindToUnsigned<decltype(kReals)> kWords;
constexpr hn::RebindToSigned<decltype(kReals)> kSigned;
constexpr hn::Repartition<uint8_t, decltype(kReals)> kOctets;
using Words = hn::Vec<decltype(kWords)>;

constexpr uint64_t kEachByte = 0x0101'0101'0101'0101;
// A window ends once it has this many cells, which keeps its passes in the L1 cache.
constexpr size_t kCells = 256;
constexpr size_t kRoom = kCells + 64 + 8;

struct Window {
  std::array<const char*, kRoom> stops;  // Separators and line feeds.
  size_t stop_count = 0;

  // Of the cells that are values.
  alignas(64) std::array<uint64_t, kRoom> upper;
  alignas(64) std::array<uint64_t, kRoom> lower;
  alignas(64) std::array<uint64_t, kRoom> sizes;
  alignas(64) std::array<uint64_t, kRoom> firsts;
  alignas(64) std::array<double, kRoom> values;
  std::array<const char*, kRoom> starts;
  size_t count = 0;
};

// Returns how far it has looked.
HWY_INLINE const char* find_stops(const char* at, const char* end, char separator, Window& window) {
  const char** out = window.stops.data();
  for (; end - at >= 64 && out < &window.stops[kCells]; at += 64) {
    uint64_t bits = 0;
    for (size_t i = 0; i < 64; i += hn::Lanes(kOctets)) {
      const auto bytes = hn::LoadU(kOctets, reinterpret_cast<const uint8_t*>(at) + i);
      uint64_t part = 0;
      hn::StoreMaskBits(kOctets,
                        hn::Or(bytes == hn::Set(kOctets, separator), bytes == hn::Set(kOctets, '\n')),
                        reinterpret_cast<uint8_t*>(&part));
      bits |= part << i;
    }
    // Always writes eight at a time, because the exit of a loop over just the set bits is mispredicted.
    const char** const next = out + std::popcount(bits);
    for (; out < next; out += 8) {
      for (int i = 0; i < 8; ++i, bits &= bits - 1) out[i] = at + std::countr_zero(bits | uint64_t{1} << 63);
    }
    out = next;
  }
  window.stop_count = out - window.stops.data();
  return at;
}

HWY_INLINE Words words(uint64_t value) { return hn::Set(kWords, value); }
HWY_INLINE auto octets(Words value) { return hn::BitCast(kOctets, value); }
HWY_INLINE auto is_above(Words a, Words b) {
  return hn::RebindMask(kWords, hn::BitCast(kSigned, a) > hn::BitCast(kSigned, b));
}

// Converts ASCII to digit values, and zeroes the bytes before the number. `distances` holds each byte's
// distance from the number's end.
HWY_INLINE Words digits_of(Words bytes, Words size_in_each_byte, uint64_t distances) {
  const hn::RebindToSigned<decltype(kOctets)> d;
  const auto inside = hn::BitCast(d, size_in_each_byte) > hn::BitCast(d, words(distances));
  return (bytes ^ words('0' * kEachByte)) & hn::BitCast(kWords, hn::VecFromMask(d, inside));
}

HWY_INLINE auto number_of(Words digits) {
  const hn::Repartition<uint16_t, decltype(kReals)> d16;
  const hn::Repartition<uint32_t, decltype(kReals)> d32;
  const auto twos = hn::ShiftRight<8>(hn::BitCast(d16, digits) * hn::Set(d16, 10 << 8 | 1));
  const auto fours = hn::ShiftRight<16>(hn::BitCast(d32, twos) * hn::Set(d32, 100 << 16 | 1));
  const Words eight =
      hn::MulEven(fours, hn::Set(d32, 10'000)) + hn::ShiftRight<32>(hn::BitCast(kWords, fours));
  return hn::Or(hn::BitCast(kReals, eight), hn::Set(kReals, 0x1p52)) - hn::Set(kReals, 0x1p52);
}

// Converts one vector of values from index `i`. A cell that is not a plain number of up to 15 characters
// becomes NaN. Returns whether all were plain.
template <class T>
HWY_INLINE bool convert(Window& window, size_t i, char mark) {
  static constexpr std::array<double, 17> kDivisors = {1,   1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7, 1e8,
                                                       1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16};
  alignas(16) static constexpr std::array<uint8_t, 16> kSpread = {0, 0, 0, 0, 0, 0, 0, 0,
                                                                  8, 8, 8, 8, 8, 8, 8, 8};
  const Words minus = hn::VecFromMask(kWords, hn::Load(kWords, &window.firsts[i]) == words('-'));
  const Words size = hn::Load(kWords, &window.sizes[i]) + minus;
  const Words spread =
      hn::BitCast(kWords, hn::TableLookupBytes(octets(size), hn::LoadDup128(kOctets, kSpread.data())));
  Words upper = digits_of(hn::Load(kWords, &window.upper[i]), spread, 0x0809'0A0B'0C0D'0E0F);
  Words lower = digits_of(hn::Load(kWords, &window.lower[i]), spread, 0x0001'0203'0405'0607);

  // Removes the decimal mark by shifting the bytes before it one place to the right.
  const auto marks_in = [&](Words digits) HWY_ATTR {
    const auto is_mark = octets(digits) == hn::Set(kOctets, mark ^ '0');
    return hn::BitCast(kWords, hn::IfThenElseZero(is_mark, hn::Set(kOctets, 1)));
  };
  const Words upper_mark = marks_in(upper);
  const Words lower_mark = marks_in(lower);
  const Words marks = hn::SumsOf8(octets(upper_mark + lower_mark));
  const auto has_none = marks == words(0);
  const Words upper_moves = hn::IfThenZeroElse(has_none, hn::ShiftLeft<8>(upper_mark) - words(1));
  const Words lower_moves =
      hn::IfThenZeroElse(lower_mark == words(0), hn::ShiftLeft<8>(lower_mark) - words(1));
  lower = hn::IfVecThenElse(lower_moves, hn::ShiftLeft<8>(lower) | hn::ShiftRight<56>(upper), lower);
  upper = hn::IfVecThenElse(upper_moves, hn::ShiftLeft<8>(upper), upper);
  const Words stay = hn::AndNot(upper_moves, words(kEachByte)) + hn::AndNot(lower_moves, words(kEachByte));
  const Words decimals = hn::IfThenZeroElse(has_none, hn::SumsOf8(octets(stay)));

  // A double holds both the digits and the power of ten exactly, so one division rounds correctly.
  const Words value =
      hn::BitCast(kWords, hn::MulAdd(number_of(upper), hn::Set(kReals, 1e8), number_of(lower)) /
                              hn::GatherIndex(kReals, kDivisors.data(), hn::BitCast(kSigned, decimals)));
  const Words excess =
      hn::BitCast(kWords, hn::SaturatedSub(hn::Max(octets(upper), octets(lower)), hn::Set(kOctets, 9)));
  auto is_plain = hn::And((excess | hn::ShiftRight<1>(marks) | hn::ShiftRight<4>(size)) == words(0),
                          is_above(size, marks + decimals));
  // Rounding to double and then to float is wrong only if the double is midway between two floats.
  if (std::is_same_v<T, float>)
    is_plain = hn::AndNot((value & words((1 << 29) - 1)) == words(1 << 28), is_plain);
  const Words result = hn::IfThenElse(is_plain, value | hn::ShiftLeft<63>(minus), words(~uint64_t{0}));
  hn::Store(hn::BitCast(kReals, result), kReals, &window.values[i]);
  return hn::AllTrue(kWords, is_plain);
}

template <class T>
class PlainRows {
 public:
  PlainRows(const TablePlan& plan, const Cursor& cursor, int64_t* times)
      : plan_(plan),
        end_(cursor.end()),
        times_(times),
        time_column_(plan.time.columns.empty() ? SIZE_MAX : plan.time.columns[0]),
        mark_(plan.columns[0].marks.decimal),
        cell_(cursor.at()),
        row_start_(cursor.at()) {}

  int64_t parse(Cursor& cursor, T* values) {
    Window window;  // NOLINT(*-member-init): each pass fills what the next reads
    int64_t done = 0;
    bool goes_on = true;
    for (const char* at = cursor.at(); goes_on && end_ - at >= 64; done += window.count) {
      at = find_stops(at, end_, plan_.layout.separator, window);
      goes_on = take_cells(window);
      const size_t good = convert_all(window, values + done);
      if (good == window.count) continue;
      rows_ = (done + static_cast<int64_t>(good)) / plan_.schema.columns;
      row_start_ = window.starts[good];
      while (row_start_ != cursor.at() && row_start_[-1] != '\n') --row_start_;
      break;
    }
    cursor.skip_lines(rows_, row_start_);
    return rows_;
  }

 private:
  // Returns false at a row of the wrong length or with no plain time.
  HWY_INLINE bool take_cells(Window& window) {
    // Local copies stay in registers, since the stores below cannot alias them.
    const size_t last_column = plan_.columns.size() - 1;
    const size_t time_column = time_column_;
    const char* cell = cell_;
    size_t column = column_;
    size_t count = 0;
    const char* const* stop = window.stops.data();
    const char* const* const stops_end = stop + window.stop_count;
    for (; stop != stops_end; ++stop) {
      const bool is_last = column == last_column;
      if ((**stop == '\n') != is_last) break;
      const char* const end = is_last && *stop != cell && (*stop)[-1] == '\r' ? *stop - 1 : *stop;
      if (column != time_column) {
        std::memcpy(&window.upper[count], end - 16, 8);
        std::memcpy(&window.lower[count], end - 8, 8);
        window.sizes[count] = end - cell;
        window.firsts[count] = static_cast<uint8_t>(*cell);
        window.starts[count++] = cell;
      } else if (parse_time(cell, end_, mark_, plan_.time_scale(), time_) != end) {
        break;
      }
      cell = *stop + 1;
      ++column;
      if (!is_last) continue;
      if (times_ != nullptr) times_[rows_] = time_;
      ++rows_;
      row_start_ = cell;
      column = 0;
    }
    cell_ = cell;
    column_ = column;
    window.count = count;
    return stop == stops_end;
  }

  // Returns the number of values before the first cell that is neither a number nor missing.
  size_t convert_all(Window& window, T* values) const {
    for (auto* part : {&window.upper, &window.lower, &window.sizes, &window.firsts})
      hn::StoreU(words(1), kWords, part->data() + window.count);
    hn::StoreU(words('0' * kEachByte), kWords, window.lower.data() + window.count);
    bool is_plain = true;
    for (size_t i = 0; i < window.count; i += hn::Lanes(kReals)) is_plain &= convert<T>(window, i, mark_);
    std::copy_n(window.values.data(), window.count, values);
    for (size_t i = 0; !is_plain && i < window.count; ++i) {
      if (std::isnan(values[i]) && !convert_with_care({window.starts[i], window.sizes[i]}, values[i]))
        return i;
    }
    return window.count;
  }

  bool convert_with_care(std::string_view cell, T& value) const {
    if (parse_long_value(cell.begin(), cell.end(), mark_, value) == cell.end()) return true;
    value = std::numeric_limits<T>::quiet_NaN();
    // A row that starts with no number may be empty. Between spaces, an empty cell is only one more space.
    const char separator = plan_.layout.separator;
    return cell.begin()[-1] == separator && separator != kSpaces && means_missing(cell);
  }

  const TablePlan& plan_;
  const char* end_;
  int64_t* times_;
  size_t time_column_;
  char mark_;
  const char* cell_;
  size_t column_ = 0;
  int64_t time_ = 0;
  int64_t rows_ = 0;
  const char* row_start_;
};

template <class T>
int64_t parse_rows(const TablePlan& plan, Cursor& cursor, T* rows, int64_t* times) {
  return PlainRows<T>(plan, cursor, times).parse(cursor, rows);
}
#else
template <class T>
int64_t parse_rows(const TablePlan& /*plan*/, Cursor& /*cursor*/, T* /*rows*/, int64_t* /*times*/) {
  return 0;
}
#endif

}  // namespace

int64_t double_rows(const TablePlan& plan, Cursor& cursor, double* rows, int64_t* times) {
  return parse_rows(plan, cursor, rows, times);
}
int64_t float_rows(const TablePlan& plan, Cursor& cursor, float* rows, int64_t* times) {
  return parse_rows(plan, cursor, rows, times);
}

}  // namespace sig::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::csv {

HWY_EXPORT(double_rows);
HWY_EXPORT(float_rows);

bool may_have_plain_rows(const TablePlan& plan) {
  using Kind = TimeColumns::Kind;
  return (plan.time.kind == Kind::none || plan.time.kind == Kind::number) &&
         std::ranges::all_of(plan.columns, [&](const Column& column) {
           return column.quick && column.marks.decimal == plan.columns[0].marks.decimal;
         });
}

int64_t parse_plain_rows(const TablePlan& plan, Cursor& cursor, double* rows, int64_t* times) {
  return HWY_DYNAMIC_DISPATCH(double_rows)(plan, cursor, rows, times);
}
int64_t parse_plain_rows(const TablePlan& plan, Cursor& cursor, float* rows, int64_t* times) {
  return HWY_DYNAMIC_DISPATCH(float_rows)(plan, cursor, rows, times);
}

}  // namespace sig::csv
#endif
