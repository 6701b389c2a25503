#include "formats/binary/column_major.h"

#include <algorithm>
#include <cstring>

#include "formats/binary/records.h"
#include "formats/compression/derived_source.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

constexpr int64_t kMostBytesOnPipe = 256 << 20;
// A longer piece of a column is read no faster.
constexpr int64_t kLongestPiece = 1 << 20;
// Reading through a column this short costs less than a seek past it.
constexpr int64_t kShortColumn = 4096;

// Works in tiles, so that the cache lines of both input and output stay in cache.
template <size_t kCell>
void transpose(const std::byte* from, int64_t column_length, int64_t rows, int64_t columns, std::byte* to) {
  constexpr int64_t kTile = 32;
  for (int64_t left = 0; left < columns; left += kTile) {
    const int64_t right = std::min(left + kTile, columns);
    for (int64_t top = 0; top < rows; top += kTile) {
      const int64_t bottom = std::min(top + kTile, rows);
      for (int64_t column = left; column < right; ++column) {
        for (int64_t row = top; row < bottom; ++row) {
          std::memcpy(to + (row * columns + column) * kCell, from + (column * column_length + row) * kCell,
                      kCell);
        }
      }
    }
  }
}

auto transpose_for(int64_t cell_bytes) {
  if (cell_bytes == 1) return transpose<1>;
  if (cell_bytes == 2) return transpose<2>;
  if (cell_bytes == 4) return transpose<4>;
  return cell_bytes == 8 ? transpose<8> : transpose<16>;
}

}  // namespace

ColumnMajor::ColumnMajor(ByteSource& source, const Layout& layout, int64_t panel_bytes)
    : source_(source), layout_(layout), most_rows_(layout.rows) {
  const int64_t row_bytes = layout.columns * layout.cell_bytes;
  // A compressed file needs a copy to seek in, unless one panel holds it all.
  if (layout.rows > panel_bytes / row_bytes) make_seekable(source);
  if (source.size()) {
    most_rows_ = std::clamp<int64_t>(panel_bytes / row_bytes, 1, kLongestPiece / layout.cell_bytes);
  } else if (layout.rows > kMostBytesOnPipe / row_bytes) {
    throw Error(
        "the array is in Fortran order and past the limit of 256 MiB for that on a pipe; read it from a "
        "file, or save it with numpy.ascontiguousarray");
  }
}

Bytes ColumnMajor::read(int64_t first, int64_t most, const Allocate& allocate) {
  if (first < first_row_ || first >= first_row_ + row_count_) load_panel(first);
  const int64_t rows = std::min(most, first_row_ + row_count_ - first);
  Bytes block = allocate(rows * layout_.columns * layout_.cell_bytes);
  transpose_for(layout_.cell_bytes)(panel_.data + (first - first_row_) * layout_.cell_bytes, row_count_, rows,
                                    layout_.columns, block.data);
  return block;
}

void ColumnMajor::load_panel(int64_t first) {
  const int64_t rows = std::min(most_rows_, layout_.rows - first);
  const int64_t piece = rows * layout_.cell_bytes;
  const int64_t stride = layout_.rows * layout_.cell_bytes;
  const int64_t start = layout_.start + first * layout_.cell_bytes;
  row_count_ = 0;
  panel_ = {};
  panel_ = allocate_bytes(piece * layout_.columns);
  if (piece == stride) {
    read_at(start, panel_);
  } else if (stride > kShortColumn) {
    for (int64_t c = 0; c < layout_.columns; ++c) read_at(start + c * stride, panel_.slice(c * piece, piece));
  } else {
    const int64_t together = kLongestPiece / stride;
    const Bytes block = allocate_bytes(together * stride);
    for (int64_t left = 0; left < layout_.columns; left += together) {
      const int64_t count = std::min(together, layout_.columns - left);
      read_at(start + left * stride, block.slice(0, (count - 1) * stride + piece));
      for (int64_t c = 0; c < count; ++c)
        std::memcpy(panel_.data + (left + c) * piece, block.data + c * stride, piece);
    }
  }
  first_row_ = first;
  row_count_ = rows;
}

void ColumnMajor::read_at(int64_t position, const Bytes& into) {
  if (can_read_again(source_)) source_.seek(position);
  const auto count = static_cast<int64_t>(read_fully(source_, into.as<std::byte>()));
  if (count == static_cast<int64_t>(into.size)) return;
  throw Error(at(fmt::format("column {}",
                             (position - layout_.start + count) / (layout_.rows * layout_.cell_bytes) + 1)),
              "the data is cut off; the header gives {} columns", layout_.columns);
}

}  // namespace sig
