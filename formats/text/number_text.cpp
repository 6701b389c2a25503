// Formats a SIMD vector of values at once. Each value is scaled by a power of ten in double-double arithmetic
// (about 100 bits), so that its last digit is in the units place. Values too near a tie use std::to_chars.

#include "formats/text/number_text.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/text/number_text.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "formats/text/byte_bits-inl.h"

#ifndef SIG_TEXT_NUMBER_TEXT_ONCE
#define SIG_TEXT_NUMBER_TEXT_ONCE
namespace sig::csv {
namespace {

constexpr size_t kBatch = 64;
// A value's digits end at kUnits in a slot that is otherwise full of '0'.
constexpr int kSlot = 32;
constexpr int kUnits = 24;
constexpr int kUnknown = 1000;

// Value i is the integer in its slot, times 10^-decimals[i].
struct DigitBatch {
  alignas(64) std::array<char, (kBatch + 2) * kSlot> slots;
  alignas(64) std::array<int32_t, kBatch> decimals;
};

// 10^i is high[kMost + i] + low[kMost + i], to 29 digits.
struct Powers {
  static constexpr int kMost = 290;
  std::array<double, 2 * kMost + 1> high{};
  std::array<double, 2 * kMost + 1> low{};

  Powers() {
    const auto set = [&](int at, double large, double small) {
      high[at] = large + small;
      low[at] = small - (high[at] - large);
    };
    high[kMost] = 1;
    for (int up = kMost, down = kMost; down > 0; ++up, --down) {
      const double product = high[up] * 10;
      set(up + 1, product, std::fma(high[up], 10, -product) + low[up] * 10);
      const double quotient = high[down] / 10;
      set(down - 1, quotient, (std::fma(quotient, -10, high[down]) + low[down]) / 10);
    }
  }
};

[[maybe_unused]] const Powers& powers() {
  static const Powers table;
  return table;
}

// Fills the slot for a finite value, and returns its decimals.
template <class T>
int find_digits_plainly(T value, int digits, char* slot) {
  std::array<char, 32> text{};
  constexpr auto kForm = std::chars_format::scientific;
  char* const end = digits == 0
                        ? std::to_chars(text.begin(), text.end(), std::abs(value), kForm).ptr
                        : std::to_chars(text.begin(), text.end(), std::abs(value), kForm, digits - 1).ptr;
  char* const letter = std::find(text.begin(), end, 'e');
  int exponent = 0;
  std::from_chars(letter + (letter[1] == '+' ? 2 : 1), end, exponent);
  std::memset(slot, '0', kSlot);
  std::remove_copy(text.begin(), letter, slot + kUnits - 17, '.');
  return 16 - exponent;
}

char* put_exponent(char* out, int exponent) {
  *out++ = 'e';
  *out++ = exponent < 0 ? '-' : '+';
  const int size = std::abs(exponent);
  if (size >= 100) *out++ = static_cast<char>('0' + size / 100);
  *out++ = static_cast<char>('0' + size / 10 % 10);
  *out++ = static_cast<char>('0' + size % 10);
  return out;
}

}  // namespace
}  // namespace sig::csv
#endif

HWY_BEFORE_NAMESPACE();
namespace sig::csv::HWY_NAMESPACE {
namespace {

#if HWY_NATIVE_FMA && HWY_HAVE_FLOAT64 && HWY_TARGET != HWY_SCALAR
constexpr hn::ScalableTag<double> kReals;
constexpr hn::RebindToUnsigned<decltype(kReals)> kWords;
using Reals = hn::Vec<decltype(kReals)>;
using Words = hn::Vec<decltype(kWords)>;

HWY_INLINE Reals all(double value) { return hn::Set(kReals, value); }

// For whole numbers from 0 to 2^52. AVX2 has no instruction for it.
HWY_INLINE Words to_words(Reals whole) {
  return hn::BitCast(kWords, hn::Xor(whole + all(0x1p52), all(0x1p52)));
}

// Returns the quotient of the integer `whole`, and leaves the remainder in `whole`.
HWY_INLINE Reals take_quotient(Reals& whole, double divisor) {
  const Reals quotient = hn::Floor(hn::MulAdd(whole, all(1 / divisor), all(0.5 / divisor)));
  whole = hn::NegMulAdd(quotient, all(divisor), whole);
  return quotient;
}

// Converts a number below 10^8 to ASCII, by splitting it into groups of four digits, then two, then one.
HWY_INLINE Words eight_digits(Reals whole) {
  const hn::Repartition<uint16_t, decltype(kReals)> d;
  const Reals upper = take_quotient(whole, 1e4);
  const auto fours = hn::BitCast(d, to_words(hn::MulAdd(whole, all(0x1p32), upper)));
  const auto hundreds = hn::ShiftRight<3>(hn::MulHigh(fours, hn::Set(d, 5243)));
  const auto twos =
      hundreds | hn::BitCast(d, hn::ShiftLeft<16>(hn::BitCast(kWords, fours - hundreds * hn::Set(d, 100))));
  const auto tens = hn::MulHigh(twos, hn::Set(d, 6554));
  return hn::BitCast(kWords, tens | hn::ShiftLeft<8>(twos - tens * hn::Set(d, 10)) | hn::Set(d, 0x3030));
}

// Writes upper × 10^8 + lower, which is below 10^18.
HWY_INLINE void store_digits(Reals upper, Reals lower, char* slots) {
  upper += take_quotient(lower, 1e8);
  Reals top = take_quotient(upper, 1e8);
  const Reals tens = take_quotient(top, 10);
  const Words zeros = hn::Set(kWords, 0x3030'3030'3030'3030);
  hn::StoreInterleaved4(hn::ShiftLeft<48>(to_words(hn::MulAdd(top, all(256), tens))) | zeros,
                        eight_digits(upper), eight_digits(lower), zeros, kWords,
                        reinterpret_cast<uint64_t*>(slots));
}

struct Power {
  Reals high;
  Reals low;
};

HWY_INLINE Power ten_to(const Powers& table, Reals exponent) {
  const auto at =
      hn::BitCast(hn::RebindToSigned<decltype(kReals)>(), to_words(exponent + all(Powers::kMost)));
  return {hn::GatherIndex(kReals, table.high.data(), at), hn::GatherIndex(kReals, table.low.data(), at)};
}

// The number of decimals that gives `digits` significant digits. With 0, the number that scales one ulp of T
// to between 1 and 10.
template <class T>
HWY_INLINE Reals decimals_for(const Powers& table, Reals size, int digits) {
  const Reals twos = hn::Or(hn::BitCast(kReals, hn::ShiftRight<52>(hn::BitCast(kWords, size))), all(0x1p52)) -
                     all(0x1p52 + 1023 + (digits == 0 ? std::numeric_limits<T>::digits - 1 : 0));
  const Reals tens = hn::Floor(twos * all(0.30102999566398120));
  if (digits == 0) return hn::Neg(tens);
  const Power next = ten_to(table, tens + all(1));
  return all(digits - 1) - tens - hn::IfThenElseZero(size - next.high >= next.low, all(1));
}

template <class T>
HWY_INLINE void find_digits(const Powers& table, Reals value, int digits, char* slots,
                            int32_t* decimals_out) {
  const auto is_zero = value == all(0);
  const auto is_usual =
      hn::And(hn::Abs(value) >= all(std::max<double>(std::numeric_limits<T>::min(), 1e-270)),
              hn::Abs(value) < all(1e270));
  const Reals size = hn::IfThenElse(is_usual, hn::Abs(value), all(1));
  const Reals decimals = decimals_for<T>(table, size, digits);
  const Power power = ten_to(table, decimals);
  const Reals high = size * power.high;
  const Reals low = hn::MulAdd(size, power.low, hn::MulSub(size, power.high, high));

  // The scaled value is upper × 10^8 + lower + rest, where only the rest has a fraction, of at most a half.
  const Reals whole = hn::Round(high);
  const Reals excess = high - whole + low;
  const Reals rest = excess - hn::Round(excess);
  Reals lower = whole;
  const Reals upper = take_quotient(lower, 1e8);
  lower += hn::Round(excess);
  const auto is_exact = hn::And(power.low == all(0), hn::Or(low == all(0), high == whole));
  auto is_sure = hn::Or(is_exact, all(0.5) - hn::Abs(rest) > hn::MulAdd(high, all(1e-26), all(1e-15)));

  if (digits == 0) {
    // At most one multiple of ten reads back as this value. If there is one, it gives the shortest text.
    const Reals binade = hn::And(size, hn::BitCast(kReals, hn::Set(kWords, 0x7FF0'0000'0000'0000)));
    const Reals reach = binade * all(std::numeric_limits<T>::epsilon() / 2) * power.high;
    const Reals ten = hn::Round((lower + rest) * all(0.1)) * all(10);
    const Reals distance = hn::Abs(lower - ten + rest);
    lower = hn::IfThenElse(distance < reach, ten, lower);
    is_sure = hn::And(is_sure, hn::Abs(distance - reach) > all(1e-9));
    // Just below a power of two, floats are twice as dense, so the rounding interval is narrower.
    is_sure = hn::And(is_sure, hn::Or(size > binade, distance < all(0.2)));
  }
  store_digits(hn::IfThenZeroElse(is_zero, upper), hn::IfThenZeroElse(is_zero, lower), slots);
  const Reals known = hn::IfThenElse(hn::And(is_usual, is_sure), decimals, all(kUnknown));
  const hn::Rebind<int32_t, decltype(kReals)> d;
  hn::StoreU(hn::DemoteTo(d, hn::IfThenZeroElse(is_zero, known)), d, decimals_out);
}

template <class T>
void find_digits(std::span<const T> values, int digits, DigitBatch& batch) {
  const Powers& table = powers();
  const size_t lanes = hn::Lanes(kReals);
  alignas(64) std::array<double, kBatch + hn::MaxLanes(kReals)> wide;  // NOLINT(*-member-init): filled below
  hn::StoreU(all(0), kReals, wide.data() + values.size());
  std::ranges::copy(values, wide.begin());
  for (size_t i = 0; i < values.size(); i += lanes)
    find_digits<T>(table, hn::Load(kReals, &wide[i]), digits, &batch.slots[i * kSlot], &batch.decimals[i]);
}

HWY_INLINE uint32_t nonzero_digits(const char* slot) {
  const auto zero = hn::Set(kBytes, '0');
  return ~(bits_of(load_bytes(slot) == zero) | bits_of(load_bytes(slot + 16) == zero) << 16);
}
#else
// Without a fused multiply-add, the low part of a product is lost.
template <class T>
void find_digits(std::span<const T> /*values*/, int /*digits*/, DigitBatch& batch) {
  batch.decimals.fill(kUnknown);
}

uint32_t nonzero_digits(const char* slot) {
  uint32_t bits = 0;
  for (int i = 0; i < kUnits; ++i) bits |= (slot[i] != '0' ? 1U : 0U) << i;
  return bits;
}
#endif

// The copies have fixed sizes for speed, so they may write unused bytes past the end of the text.
HWY_INLINE char* lay_out(const char* slot, int decimals, int most_whole, char mark, char* out) {
  const uint32_t nonzero = nonzero_digits(slot);
  if (nonzero == 0) {
    *out = '0';
    return out + 1;
  }
  const int first = std::countr_zero(nonzero);
  const int end = kSlot - std::countl_zero(nonzero);
  const int point = kUnits - decimals;
  if (const int exponent = point - first - 1; exponent < -4 || exponent >= most_whole) {
    out[0] = slot[first];
    out[1] = mark;
    std::memcpy(out + 2, slot + first + 1, 16);
    return put_exponent(out + (end - first > 1 ? end - first + 1 : 1), exponent);
  }
  const int whole = std::max(point - first, 1);
  std::memcpy(out, slot + point - whole, 24);
  out[whole] = mark;
  std::memcpy(out + whole + 1, slot + point, 24);
  return out + whole + (end > point ? end - point + 1 : 0);
}

template <class T>
void spell(std::span<const T> values, int digits, char mark, NumberText* texts) {
  const int most_whole = digits == 0 ? 16 : digits;
  DigitBatch batch;  // NOLINT(*-member-init): filled before it is read
  for (size_t first = 0; first < values.size(); first += kBatch) {
    const auto part = values.subspan(first, std::min(kBatch, values.size() - first));
    find_digits(part, digits, batch);
    // The whole part of a large f32 takes its last zero from the next slot.
    std::fill_n(&batch.slots[part.size() * kSlot], kSlot, '0');
    for (size_t i = 0; i < part.size(); ++i) {
      NumberText& text = texts[first + i];
      char* const slot = &batch.slots[i * kSlot];
      text.chars[0] = '-';
      char* out = text.chars.data() + (std::signbit(part[i]) ? 1 : 0);
      int decimals = batch.decimals[i];
      if (decimals == kUnknown && !std::isfinite(part[i])) {
        out = std::copy_n(std::isnan(part[i]) ? "nan" : "inf", 3, out);
      } else {
        if (decimals == kUnknown) decimals = find_digits_plainly(part[i], digits, slot);
        out = lay_out(slot, decimals, most_whole, mark, out);
      }
      text.size = static_cast<uint8_t>(out - text.chars.data());
    }
  }
}

}  // namespace

void spell_doubles(std::span<const double> values, int digits, char mark, NumberText* texts) {
  spell(values, digits, mark, texts);
}
void spell_floats(std::span<const float> values, int digits, char mark, NumberText* texts) {
  spell(values, digits, mark, texts);
}

}  // namespace sig::csv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sig::csv {

HWY_EXPORT(spell_doubles);
HWY_EXPORT(spell_floats);

void format_numbers(std::span<const double> values, int digits, char mark, NumberText* texts) {
  HWY_DYNAMIC_DISPATCH(spell_doubles)(values, digits, mark, texts);
}
void format_numbers(std::span<const float> values, int digits, char mark, NumberText* texts) {
  HWY_DYNAMIC_DISPATCH(spell_floats)(values, digits, mark, texts);
}

}  // namespace sig::csv
#endif
