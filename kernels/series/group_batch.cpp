#include "kernels/series/group_batch.h"

#include <algorithm>
#include <utility>

#include <numeric>
#include "kernels/resample/carried_text.h"

namespace sig {

namespace {

// A counting sort of rows by their places. Writing one group at a time spares the CPU thousands of pages.
std::vector<uint32_t> order_by_place(std::span<const uint32_t> places, size_t count) {
  std::vector<uint32_t> starts(count + 1);
  for (const uint32_t place : places) ++starts[place + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<uint32_t> order(places.size());
  for (size_t row = 0; row < places.size(); ++row) order[starts[places[row]]++] = row;
  return order;
}

}  // namespace

void GroupBatch::add(const Rows& rows, std::vector<uint32_t> groups) {
  Held& held = held_.emplace_back(Held{rows, std::move(groups), std::vector<uint32_t>(rows.count)});
  for (int64_t row = 0; row < rows.count; ++row) {
    const uint32_t group = held.places[row];
    if (group >= shares_.size()) shares_.resize(group + 1);
    Share& share = shares_[group];
    if (share.count == 0) {
      share.place = present_.size();
      present_.push_back(group);
    }
    held.places[row] = share.place;
    held.positions[row] = share.count++;
  }
  bytes_ += rows.values.size + 2 * rows.count * sizeof(int64_t);
  if (split_.texts.empty()) held.rows.carried.reset();
  if (held.rows.carried) bytes_ += text_bytes(*rows.carried, 0, rows.carried->size());
}

template <class Cell>
void GroupBatch::scatter(const Held& held, std::span<const Target> targets) const {
  const Rows& rows = held.rows;
  const std::span<const int64_t> numbers = split_.numbers;
  const int parts = split_.table.type.parts;
  const int64_t width = split_.table.columns * parts;

  const auto times = rows.times_as_given().as<const int64_t>();
  for (const int64_t row : order_by_place(held.places, targets.size())) {
    const Cell* cells = reinterpret_cast<const Cell*>(rows.values.data) + row * width;
    const Target target = targets[held.places[row]];
    const size_t position = held.positions[row];
    Cell* to = reinterpret_cast<Cell*>(target.values) + position * numbers.size() * parts;
    for (const int64_t column : numbers) {
      *to++ = cells[column * parts];
      if (parts == 2) *to++ = cells[column * 2 + 1];
    }
    if (!times.empty()) target.times[position] = times[row];
    target.lines[position] = rows.lines ? rows.lines->line_of(row) : rows.offset + row + 1;
  }
}

// Text, residuals and UTC offsets, which most tables lack.
void GroupBatch::scatter_rest(const Held& held, std::span<Dealt> dealt, std::span<TextCells> texts) const {
  const Rows& rows = held.rows;
  const TimeAxis& time = split_.table.time;
  for (int64_t row = 0; row < rows.count; ++row) {
    Rows& own = dealt[held.places[row]].rows;
    const int64_t position = held.positions[row];
    for (const int64_t column : split_.texts)
      texts[held.places[row]].add((*rows.carried)[row * split_.table_texts + column]);
    for (int64_t i = 0; i < split_.series.columns && rows.residuals.size > 0; ++i)
      set_residual(own, position * split_.series.columns + i,
                   residual_at(rows, row * split_.table.columns + split_.numbers[i]));
    if (time.has_offsets)
      own.utc_offsets.as<int32_t>()[position] =
          rows.utc_offsets.size > 0 ? rows.utc_offsets.as<const int32_t>()[row] : time.utc_offset;
  }
}

std::vector<GroupBatch::Dealt> GroupBatch::deal(cpu::Threads* threads) {
  const std::vector<Held> held = std::exchange(held_, {});
  if (held.empty()) return {};
  const Schema& table = split_.table;
  std::vector<Dealt> dealt;
  std::vector<Target> targets;
  for (const uint32_t group : std::exchange(present_, {})) {
    Share& share = shares_[group];
    Rows& rows = dealt.emplace_back(Dealt{group, {}}).rows;
    rows.count = std::exchange(share.count, 0);
    rows.offset = std::exchange(share.offset, share.offset + rows.count);
    rows.values = allocate_bytes(rows.count * split_.series.row_bytes());
    if (table.time.timing == Timing::stamped) rows.times = allocate_bytes(rows.count * sizeof(int64_t));
    if (table.time.has_offsets) rows.utc_offsets = allocate_bytes(rows.count * sizeof(int32_t));
    auto lines = std::make_shared<LineMap>();
    lines->unit = held[0].rows.lines ? held[0].rows.lines->unit : "row";
    lines->listed = allocate_bytes(rows.count * sizeof(int64_t));
    targets.push_back(
        {rows.values.data, rows.times.as<int64_t>().data(), lines->listed.as<int64_t>().data()});
    rows.lines = std::move(lines);
  }
  cpu::share(threads, std::ssize(held), std::exchange(bytes_, 0) / held.size(),
             [&](int64_t first, int64_t end) {
               for (int64_t i = first; i < end; ++i)
                 with_scalar(table.type.scalar, [&]<class T>(T) { scatter<T>(held[i], targets); });
             });
  std::vector<TextCells> texts(split_.texts.empty() ? 0 : dealt.size());
  for (const Held& part : held) {
    if (part.rows.residuals.size > 0 || !texts.empty() || table.time.has_offsets)
      scatter_rest(part, dealt, texts);
  }
  for (size_t place = 0; place < texts.size(); ++place)
    dealt[place].rows.carried = std::make_shared<TextCells>(std::move(texts[place]));
  return dealt;
}

}  // namespace sig
