#pragma once

#include <functional>
#include <optional>
#include <string>

#include "formats/array/array.h"

namespace sig {

struct Array;
struct IndexRange;

// How the cells of an array lie in rows. Each index of the other axes is one signal along `axis`. The signals
// are numbered in the order of the file.
//
// For regrid each signal is a row. For resample each is a column, and the rows come in parts of `width`
// signals. Each part starts again at row 0, and the last is padded with zeros.
struct ArrayLayout {
  Shape shape;
  int axis = 0;
  bool is_fortran = false;
  int64_t width = 0;  // 0 if each signal is a row.

  [[nodiscard]] int64_t length() const { return shape[axis]; }
  [[nodiscard]] int64_t signals() const;
  // The signals that are interleaved in the file: those of the axes that run faster than `axis`.
  [[nodiscard]] int64_t interleaved() const;
  // How many whole signals to move at once: at least `least`, and more if the file would be read in crumbs.
  [[nodiscard]] int64_t signals_at_once(int64_t least, size_t cell_bytes) const;

  // Cuts the points `along` of the signals `which` into boxes. `body` gets each with a view of its cells in
  // `rows`, which holds just those rows.
  void for_each_box(IndexRange which, IndexRange along, const Bytes& rows, size_t cell_bytes,
                    const std::function<void(const Box&, const Array&)>& body) const;
};

// Views `cells` as an array in row-major order, for copy_cells().
Array view_cells(const Bytes& cells, size_t cell_bytes, const Shape& shape);
void copy_cells(const Array& to, const Array& from);

// How the rows of a 1-D or 2-D array stand for it, where they need no layout.
enum class PlainArray : uint8_t { column, row, matrix };

// The Schema carries these from the reader to the writer.
void store_layout(const ArrayLayout& layout, Schema& schema);
std::optional<ArrayLayout> layout_of(const Schema& schema);
void store_plain_array(PlainArray plain, Schema& schema);
std::optional<PlainArray> plain_array_of(const Schema& schema);

// Returns the option `axis`, or nothing if it is empty. Throws UsageError.
std::optional<int64_t> parse_axis(const std::string& text);

// Whether the reader has arranged an array for work along `axis`: with a signal in each row if `by_rows`,
// else in each column. Throws Error if it has arranged it for other work.
bool is_arranged_for(const Schema& schema, int64_t axis, bool by_rows);

}  // namespace sig
