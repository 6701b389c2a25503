#include "kernels/resample/carried_text.h"

namespace sig {

size_t text_bytes(const TextCells& cells, size_t first, size_t count) {
  size_t bytes = 0;
  for (size_t i = first; i < first + count; ++i) bytes += cells[i].size();
  return bytes;
}

void CarriedText::add(const std::shared_ptr<const TextCells>& cells, int64_t row, int64_t count) {
  if (owners_.empty() || owners_.back() != cells) owners_.push_back(cells);
  if (!runs_.empty() && runs_.back().cells == cells.get() && runs_.back().row == row) {
    runs_.back().count += count;
  } else {
    runs_.push_back({cells.get(), row, count});
  }
}

std::shared_ptr<const TextCells> CarriedText::expand(int64_t width) const {
  auto expanded = std::make_shared<TextCells>();
  for (const auto& [cells, row, count] : runs_) {
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t c = 0; c < width; ++c) expanded->add(cells != nullptr ? (*cells)[row * width + c] : "");
    }
  }
  return expanded;
}

}  // namespace sig
