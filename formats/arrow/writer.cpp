#include "formats/arrow/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "formats/arrow/notes.h"
#include "formats/arrow/pack.h"
#include "kernels/base/error.h"
#include "kernels/base/pages.h"
#include "kernels/times/clock.h"

namespace sig::arrow {
namespace {

const Field& source_of(const std::vector<Field>& sources, size_t index) {
  static const Field none;
  return index < sources.size() ? sources[index] : none;
}

void overlay(std::vector<Field>& fields, const std::vector<Field>& given) {
  fields.resize(std::max(fields.size(), given.size()));
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].type.kind != Type::other) fields[i] = given[i];
  }
}

// Clearing the fresh pages of a long column takes longer than filling them. So freed columns are kept for the
// next table, marked so that the system takes their pages back when it needs them.
Bytes allocate_column(size_t size) {
  if (size <= 16 << 20) return allocate_bytes(size);
  // Never destroyed: an application may hold a result until it exits.
  static auto* const pool = new FreeList(obtain_pages, release_pages, size_t{1} << 30);
  const Bytes block = pool->allocate(size);
  const auto give_back = [block](std::byte* /*first*/) { offer_pages(block.data, block.size); };
  return {std::shared_ptr<std::byte>(block.data, give_back), block.data, size};
}

// Copies cells that lie `stride` apart, and returns whether any is NaN. Storing two at once halves the time.
template <class T>
bool gather_cells(const T* from, int64_t stride, int64_t count, T* to) {
  using Pair [[gnu::vector_size(2 * sizeof(T))]] = T;
  bool has_missing = false;
  for (int64_t row = 0; row + 1 < count; row += 2) {
    const Pair pair = {from[row * stride], from[(row + 1) * stride]};
    std::memcpy(to + row, &pair, sizeof pair);
    if constexpr (std::is_floating_point_v<T>) has_missing |= std::isunordered(pair[0], pair[1]);
  }
  const T last = to[count - 1] = from[(count - 1) * stride];
  return has_missing || std::isnan(last);
}

}  // namespace

ColumnWriter::ColumnWriter(Schema schema, Options options)
    : schema_(std::move(schema)),
      options_(options),
      channels_(schema_.has_placeholder ? 0 : schema_.columns * schema_.type.parts),
      texts_(schema_.carried_columns()) {
  reserve(1);
}

// Pages that are never written take no memory, so the room grows in large steps.
void ColumnWriter::reserve(int64_t rows) {
  if (rows <= capacity_) return;
  capacity_ = std::max({rows, 2 * capacity_, capacity_ > 0 ? options_.expected_rows : 0});
  const auto grow = [&](Bytes& cells, size_t size) {
    const Bytes old = std::exchange(cells, allocate_column(capacity_ * size));
    cpu::copy(options_.threads, cells.data, old.data, count_ * size);
  };
  for (Channel& channel : channels_) grow(channel.values, size_of(schema_.type.scalar));
  if (schema_.time.timing != Timing::none) grow(times_, sizeof(int64_t));
}

template <class T>
void ColumnWriter::add_values(const Rows& rows, int64_t first_row, int64_t end_row) {
  const int64_t width = std::ssize(channels_);
  // The channels take short turns, since memory is faster with many streams.
  const int64_t tile = std::max<int64_t>(192 / width, 16) * 2;
  for (int64_t first = first_row; first < end_row; first += tile) {
    const int64_t count = std::min(tile, end_row - first);
    for (int64_t c = 0; c < width; ++c) {
      const T* from = rows.values.as<const T>().data() + first * width + c;
      T* to = channels_[c].values.as<T>().data() + count_ + first;
      if (gather_cells(from, width, count, to)) std::atomic_ref(channels_[c].has_missing) = true;
    }
  }
}

void ColumnWriter::add_times(const Rows& rows) {
  const TimeAxis& time = schema_.time;
  if (time.timing == Timing::none) return;
  const std::span<int64_t> ticks = times_.as<int64_t>().subspan(count_, rows.count);
  if (time.timing == Timing::stamped) {
    std::ranges::copy(rows.times.as<const int64_t>(), ticks.begin());
    return;
  }
  Progression regular = Clock(time.origin, time.step(), true).from(rows.offset);
  for (int64_t& tick : ticks) {
    tick = regular.whole;
    regular.advance();
  }
}

void ColumnWriter::add(const Rows& rows) {
  reserve(count_ + rows.count);
  const int64_t width = std::ssize(channels_);
  add_times(rows);
  // Threads share the rows and not the channels, so that no two read the same cache lines.
  if (width > 0) {
    cpu::share(options_.threads, rows.count, 2 * schema_.row_bytes(), [&](int64_t first, int64_t end) {
      with_scalar(schema_.type.scalar, [&]<class T>(T) { add_values<T>(rows, first, end); });
    });
  }
  const auto residuals = rows.residuals.as<const int16_t>();
  for (int64_t cell = 0; cell < std::ssize(residuals); ++cell) {
    if (residuals[cell] == 0) continue;
    std::vector<int16_t>& own = channels_[cell % width].residuals;
    own.resize(count_ + cell / width);
    own.push_back(residuals[cell]);
  }
  for (size_t first = 0; first < rows.count * texts_.size(); first += texts_.size()) {
    for (size_t i = 0; i < texts_.size(); ++i) texts_[i].add(rows.carried ? (*rows.carried)[first + i] : "");
  }
  count_ += rows.count;
}

void ColumnWriter::add_value_columns(int64_t first, int64_t end, const Fields& sources, Data& batch) const {
  const int parts = schema_.type.parts;
  for (int64_t i = first * parts; i < std::min(end * parts, std::ssize(channels_)); ++i) {
    const Channel& channel = channels_[i];
    const int64_t column = i / parts;
    Data& data = batch.children.emplace_back(pack_numbers(
        {schema_.type.scalar, count_, channel.values, channel.residuals, channel.has_missing},
        schema_.type_of(column), source_of(sources.values, schema_.has_new_type ? SIZE_MAX : column)));
    if (options_.refuses_rounding && !channel.residuals.empty() && data.format == "g") {
      throw Error(
          "{} has integers with more digits than f64 holds, and numbers that no integer type holds; round "
          "them with `output-type=f64`",
          schema_.describe_column(column));
    }
    data.name = schema_.names.empty() ? fmt::format("column{}", column + 1) : schema_.names[column];
    if (parts == 2) data.name += i % 2 == 0 ? ".re" : ".im";
  }
}

void ColumnWriter::add_time_column(const std::string& name, const Fields& sources, Data& batch) const {
  Data& data = batch.children.emplace_back(
      pack_times(times_.slice(0, count_ * sizeof(int64_t)), schema_, sources.time));
  data.name = name.empty() && sources.time.type.kind == Type::other ? "time" : name;
}

void ColumnWriter::add_text_column(size_t index, const SideColumn& side, const Fields& sources,
                                   Data& batch) const {
  const Field& source = source_of(sources.carried, index);
  std::optional<Data> data;
  if (source.type.kind == Type::other && options_.finds_identifiers) data = pack_identifiers(texts_[index]);
  batch.children.push_back(data ? *data : pack_texts(texts_[index], source));
  batch.children.back().name =
      side.name.empty() && !schema_.has_header ? fmt::format("carried{}", index + 1) : side.name;
}

Data ColumnWriter::finish(const Fields& given) const {
  Fields sources = load_fields(schema_);
  overlay(sources.values, given.values);
  overlay(sources.carried, given.carried);
  if (given.time.type.kind != Type::other) sources.time = given.time;
  Data batch;
  batch.format = "+s";
  batch.flags = 0;
  batch.length = count_;
  batch.buffers = {nullptr};
  // A time that the source spread over several columns becomes one, in the place of the first.
  const auto time = std::ranges::find(schema_.side, ColumnType::time, &SideColumn::type);
  const bool has_time = schema_.time.timing != Timing::none;
  if (has_time && time == schema_.side.end()) add_time_column(schema_.time.name, sources, batch);
  int64_t values = 0;
  size_t texts = 0;
  for (const SideColumn& side : schema_.side) {
    add_value_columns(values, side.before, sources, batch);
    values = std::max(values, side.before);
    if (side.type != ColumnType::time) {
      add_text_column(texts++, side, sources, batch);
    } else if (has_time && &side == &*time) {
      add_time_column(schema_.time.name.empty() ? side.name : schema_.time.name, sources, batch);
    }
  }
  add_value_columns(values, schema_.columns, sources, batch);
  return batch;
}

}  // namespace sig::arrow
