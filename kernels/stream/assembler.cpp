#include "kernels/stream/assembler.h"

namespace sig {

void Assembler::add(Piece piece) {
  waiting_.push_back({std::move(piece), false});
  release();
}

void Assembler::add_outside(int64_t first, int64_t end, std::shared_ptr<const TextCells> text) {
  std::tie(first, end) = timetable_.wanted(first, end);
  if (first >= end) return;
  Piece piece;
  piece.rows.offset = first;
  piece.rows.count = end - first;
  piece.rows.carried = std::move(text);
  waiting_.push_back({std::move(piece), true});
}

void Assembler::release() {
  int64_t first_open = INT64_MAX;
  for (const Overlay* overlay : overlays_) first_open = std::min(first_open, overlay->first_open);
  while (!waiting_.empty() && waiting_.front().piece.rows.offset < first_open) {
    Rows& rows = waiting_.front().piece.rows;
    if (waiting_.front().is_outside) {
      const int64_t count = std::min(rows.count, first_open - rows.offset);
      deliver_outside(rows, rows.offset + count);
      rows.offset += count;
      rows.count -= count;
      if (rows.count > 0) return;
    } else {
      if (rows.offset + rows.count > first_open) return;
      deliver(std::move(waiting_.front().piece));
    }
    waiting_.pop_front();
  }
}

void Assembler::deliver_outside(const Rows& rows, int64_t end) {
  const int64_t most = drops_missing_ ? 1 : rows_per_job(input_.columns * input_.type.parts * sizeof(double));
  const int64_t carried = input_.carried_columns();
  for (int64_t first = rows.offset; first < end;) {
    // Rows that would be dropped cost nothing, however many they are.
    if (drops_missing_) {
      int64_t filled = end;
      for (Overlay* overlay : overlays_) filled = std::min(filled, overlay->first_filled(first));
      first = filled;
    }
    if (first >= end) return;
    Piece piece;
    piece.rows.offset = first;
    piece.rows.count = std::min(most, end - first);
    if (carried > 0) {
      auto cells = std::make_shared<TextCells>();
      for (int64_t i = 0; i < piece.rows.count * carried; ++i)
        cells->add(rows.carried ? (*rows.carried)[i % carried] : "");
      piece.rows.carried = cells;
    }
    first += piece.rows.count;
    deliver(std::move(piece));
  }
}

void Assembler::deliver(Piece piece) {
  has_delivered_ = true;
  const int64_t first = piece.rows.offset;
  piece.rows.times = timetable_.times(first, piece.rows.count);
  if (piece.task && !uses_host(!overlays_.empty(), drops_missing_)) {
    delivery_.submit(std::move(*piece.task), std::move(piece.input), std::move(piece.rows));
    return;
  }
  std::vector<std::pair<const Overlay*, Overlay::Part>> parts;
  parts.reserve(overlays_.size());
  for (Overlay* overlay : overlays_)
    parts.emplace_back(overlay, overlay->take(first, first + piece.rows.count));
  auto fill = [first, parts = std::move(parts)](std::span<double> values) {
    for (const auto& [overlay, part] : parts) overlay->write(part, first, values);
  };
  delivery_.submit_through_host(std::move(piece.task), std::move(piece.input), std::move(piece.rows),
                                std::move(fill), drops_missing_);
}

}  // namespace sig
