#include "kernels/resample/column_join.h"

namespace sig {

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
  piece.rows.times = output_times_.stamps(first, piece.rows.count);
  if (piece.task && !uses_host(!pending_columns_.empty(), drops_missing_)) {
    output_stage_.submit(std::move(*piece.task), std::move(piece.input), std::move(piece.rows));
    return;
  }
  std::vector<std::pair<const PendingColumns*, PendingColumns::Part>> parts;
  parts.reserve(pending_columns_.size());
  for (PendingColumns* pending : pending_columns_)
    parts.emplace_back(pending, pending->take(first, first + piece.rows.count));
  auto fill = [first, parts = std::move(parts)](std::span<double> values) {
    for (const auto& [pending, part] : parts) pending->write(part, first, values);
  };
  output_stage_.submit_through_host(std::move(piece.task), std::move(piece.input), std::move(piece.rows),
                                    std::move(fill), drops_missing_);
}

}  // namespace sig
