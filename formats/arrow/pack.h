#pragma once

#include <span>

#include "formats/arrow/field.h"
#include "formats/arrow/stream.h"
#include "kernels/base/rows.h"

// Makes the Arrow array of one whole column. Each function keeps the type of `source` if that holds every
// cell, and otherwise takes a wider one. The array has no name yet.
namespace sig::arrow {

struct NumberCells {
  Scalar scalar;
  int64_t count;
  Bytes values;
  std::span<const int16_t> residuals;  // Those past its end are 0.
  bool has_missing;
};

// NaN becomes null.
Data pack_numbers(const NumberCells& cells, ColumnType type, const Field& source);

// `ticks` holds the int64 times of rows of `schema`.
Data pack_times(const Bytes& ticks, const Schema& schema, const Field& source);

// An empty cell becomes null. If there is a source, the cells are those that it was carried as.
Data pack_texts(const TextCells& cells, const Field& source);

// Returns nothing unless the cells are plain 64-bit integers, some of which f64 cannot hold. The reader of
// text tables carries such identifiers as text.
std::optional<Data> pack_identifiers(const TextCells& cells);

}  // namespace sig::arrow
