#include "formats/binary/npy_dtype.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include <limits>
#include <set>
#include "kernels/base/error.h"
#include "kernels/base/rational.h"
#include "kernels/plan/element.h"

namespace sig {
namespace {

constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

template <class Integer>
void load_integers(const Bytes& cells, Rows& rows) {
  const auto from = cells.as<const Integer>();
  const auto to = rows.values.as<double>();
  for (size_t i = 0; i < from.size(); ++i) {
    to[i] = static_cast<double>(from[i]);
    if (std::abs(to[i]) >= kLeastLongInteger) set_residual(rows, i, SplitInteger(from[i]).residual);
  }
}

void load_bools(const Bytes& cells, Rows& rows) {
  std::ranges::transform(cells.as<const uint8_t>(), rows.values.as<float>().begin(),
                         [](uint8_t cell) { return cell != 0 ? 1.0F : 0.0F; });
}

template <class Integer, class Value = double>
Bytes store_integers(const Rows& rows) {
  using Limits = std::numeric_limits<Integer>;
  const auto from = rows.values.as<const Value>();
  const Bytes cells = allocate_bytes(from.size() * sizeof(Integer));
  size_t i = 0;
  for (; i < from.size() && std::abs(from[i]) <= 0x1p64; ++i) {
    const Int128 whole =
        std::abs(from[i]) < 0x1p63 ? static_cast<int64_t>(from[i]) : static_cast<Int128>(from[i]);
    const Int128 exact = whole + residual_at(rows, i);
    if (std::trunc(from[i]) != from[i] || exact < Limits::min() || exact > Limits::max()) break;
    cells.as<Integer>()[i] = static_cast<Integer>(exact);
  }
  return cells.slice(0, i * sizeof(Integer));
}

void load_halves(const Bytes& cells, Rows& rows) {
  std::ranges::transform(cells.as<const ShortFloat<10>>(), rows.values.as<float>().begin(),
                         [](ShortFloat<10> half) { return static_cast<float>(half.value()); });
}

}  // namespace

struct Dtype::Known {
  std::string_view code;
  size_t size;
  SampleType type;
  ColumnType column_type = ColumnType::number;
  void (*load)(const Bytes&, Rows&) = nullptr;
  Bytes (*store)(const Rows&) = nullptr;
};

namespace {

constexpr std::array<Dtype::Known, 14> kKnown = {{
    {"u1", 1, {Scalar::u8}},
    {"i1", 1, {Scalar::i8}},
    {"u2", 2, {Scalar::u16}},
    {"i2", 2, {Scalar::i16}},
    {"i4", 4, {Scalar::i32}},
    {"f4", 4, {Scalar::f32}},
    {"f8", 8, {Scalar::f64}},
    {"c8", 8, {Scalar::f32, 2}},
    {"c16", 16, {Scalar::f64, 2}},
    {"f2", 2, {Scalar::f32}, ColumnType::number, load_halves},
    {"b1", 1, {Scalar::f32}, ColumnType::boolean, load_bools, store_integers<bool, float>},
    {"u4", 4, {Scalar::f64}, ColumnType::u32, load_integers<uint32_t>, store_integers<uint32_t>},
    {"i8", 8, {Scalar::f64}, ColumnType::i64, load_integers<int64_t>, store_integers<int64_t>},
    {"u8", 8, {Scalar::f64}, ColumnType::u64, load_integers<uint64_t>, store_integers<uint64_t>},
}};

std::string_view what_it_holds(std::string_view code) {
  if (code.starts_with('O')) return "Python objects";
  if (code.starts_with('U') || code.starts_with('S')) return "text";
  if (code.starts_with('M') || code.starts_with('m')) return "dates or durations";
  return "no supported kind of number";
}

template <class Word, class Swap>
void swap_each(const Bytes& cells, Swap swap) {
  for (Word& word : cells.as<Word>()) word = swap(word);
}

}  // namespace

Dtype::Dtype(const std::string& description) {
  std::string_view code = description;
  if (code.find_first_of("<>|=") == 0) {
    swapped_ = (code[0] == '<' || code[0] == '>') && code[0] != kNativeOrder;
    code.remove_prefix(1);
  }
  known_ = std::ranges::find(kKnown, code, &Known::code);
  if (known_ == kKnown.end()) {
    throw Error("the dtype '{:.40}' holds {}; save the array as numbers, with astype(float)", description,
                what_it_holds(code));
  }
}

Dtype::Dtype(const Schema& schema) {
  const auto find = [&](ColumnType type) {
    return std::ranges::find_if(
        kKnown, [&](const Known& known) { return known.type == schema.type && known.column_type == type; });
  };
  // A mix of `whole` and i64 columns is written as i64.
  std::set<ColumnType> types(schema.types.begin(), schema.types.end());
  if (types.contains(ColumnType::i64) || types.contains(ColumnType::u64)) types.erase(ColumnType::whole);
  known_ = types.size() == 1 ? find(*types.begin()) : kKnown.end();
  if (known_ == kKnown.end()) known_ = find(ColumnType::number);
  if (known_ == kKnown.end())
    throw Error("npy has no type for complex integers ({}); give `output-type=cf32`", schema.type.name());
}

std::string Dtype::description() const {
  return (size() == 1 ? '|' : kNativeOrder) + std::string(known_->code);
}

size_t Dtype::size() const { return known_->size; }

void Dtype::describe(Schema& schema) const {
  schema.type = known_->type;
  if (known_->column_type != ColumnType::number) schema.types.assign(schema.columns, known_->column_type);
}

bool Dtype::needs_converting() const { return known_->load != nullptr; }

void Dtype::load(const Bytes& cells, Rows& rows) const { known_->load(cells, rows); }

Bytes Dtype::store(const Rows& rows) const { return needs_converting() ? known_->store(rows) : rows.values; }

void Dtype::make_native(const Bytes& cells) const {
  if (!swapped_) return;
  const size_t word = size() / known_->type.parts;
  if (word == 2) swap_each<uint16_t>(cells, [](uint16_t w) { return __builtin_bswap16(w); });
  if (word == 4) swap_each<uint32_t>(cells, [](uint32_t w) { return __builtin_bswap32(w); });
  if (word == 8) swap_each<uint64_t>(cells, [](uint64_t w) { return __builtin_bswap64(w); });
}

}  // namespace sig
