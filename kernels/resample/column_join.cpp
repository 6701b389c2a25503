#include "kernels/resample/column_join.h"
#include <algorithm>
#include <cmath>
#include "kernels/times/calendar.h"

namespace sig {

namespace {

void blank_lone_codes(std::span<const int32_t> codes, int64_t width, std::span<double> values) {
  for (; !values.empty(); values = values.subspan(width)) {
    const std::span<double> row = values.first(width);
    const auto filled = std::ranges::count_if(row, [](double value) { return !std::isnan(value); });
    if (filled == std::ranges::count_if(codes, [&](int32_t channel) { return !std::isnan(row[channel]); }))
      std::ranges::fill(row, NAN);
  }
}

}  // namespace

void ColumnJoin::add(Piece piece) {
  waiting_.push_back({std::move(piece), false});
  release();
}

void ColumnJoin::add_outside(int64_t first, int64_t end, std::shared_ptr<const TextCells> text) {
  std::tie(first, end) = output_times_.wanted(first, end);
  if (first >= end) return;
  Piece piece;
  piece.rows.offset = first;
  piece.rows.count = end - first;
  piece.rows.carried = std::move(text);
  waiting_.push_back({std::move(piece), true});
}

void ColumnJoin::release(bool is_forced) {
  int64_t first_open = INT64_MAX;
  for (const PendingColumns* pending : pending_columns_)
    first_open = std::min(first_open, pending->first_open);
  while (first_waiting() < first_open && (is_forced || !output_stage_.is_full())) {
    Rows& rows = waiting_.front().piece.rows;
    if (waiting_.front().is_outside) {
      const int64_t end = rows.offset + rows.count;
      rows.offset = deliver_outside(rows, std::min(end, first_open));
      rows.count = end - rows.offset;
      if (rows.count > 0) continue;
    } else {
      if (rows.offset + rows.count > first_open) return;
      deliver(std::move(waiting_.front().piece));
    }
    waiting_.pop_front();
  }
}

int64_t ColumnJoin::deliver_outside(const Rows& rows, int64_t end) {
  int64_t first = rows.offset;
  // Rows that would be dropped cost nothing, however many they are.
  if (drops_missing_) {
    first = end;
    for (PendingColumns* pending : pending_columns_)
      first = std::min(first, pending->first_filled(rows.offset));
  }
  if (first >= end) return end;
  const size_t text = rows.carried ? text_bytes(*rows.carried, 0, rows.carried->size()) : 0;
  const int64_t most = std::min(rows_per_job(input_.columns * input_.type.parts * sizeof(double)),
                                static_cast<int64_t>(kMostTextBytes / (text + 1)) + 1);
  Piece piece;
  piece.rows.offset = first;
  piece.rows.count = drops_missing_ ? 1 : std::min(most, end - first);
  piece.text.add(rows.carried, 0, piece.rows.count);
  end = first + piece.rows.count;
  deliver(std::move(piece));
  return end;
}

void ColumnJoin::deliver(Piece piece) {
  has_delivered_ = true;
  const int64_t first = piece.rows.offset;
  if (const int64_t width = input_.carried_columns(); width > 0)
    piece.rows.carried = piece.text.expand(width);
  if (bin_texts_ != nullptr) bin_texts_->apply(piece.rows);
  piece.rows.times = output_times_.stamps(first, piece.rows.count);
  if (const Calendar* calendar = output_times_.calendar())
    calendar->add_offsets(piece.rows, input_.time.tick());
  if (piece.task && pending_columns_.empty() && !drops_missing_ && angles_ == nullptr && codes_.empty()) {
    output_stage_.submit(std::move(*piece.task), std::move(piece.input), std::move(piece.rows));
    return;
  }
  std::vector<std::pair<const PendingColumns*, PendingColumns::Part>> parts;
  parts.reserve(pending_columns_.size());
  for (PendingColumns* pending : pending_columns_)
    parts.emplace_back(pending, pending->take(first, first + piece.rows.count));
  auto wrap = angles_ != nullptr ? angles_->wrapper(output_times_, piece.rows) : nullptr;
  auto fill = [first, parts = std::move(parts), wrap = std::move(wrap), codes = codes_,
               width = input_.columns](std::span<double> values) {
    for (const auto& [pending, part] : parts) pending->write(part, first, values);
    if (wrap) wrap(values);
    if (!codes.empty()) blank_lone_codes(codes, width, values);
  };
  output_stage_.submit_through_host(std::move(piece.task), std::move(piece.input), std::move(piece.rows),
                                    std::move(fill), drops_missing_);
}

}  // namespace sig
