#pragma once

#include <optional>
#include <string>

#include "kernels/base/rows.h"

namespace sig {

// How an npy file stores a cell.
class Dtype {
 public:
  struct Known;

  // From a description such as "<f4". Throws Error unless its cells are numbers that a row can hold.
  explicit Dtype(const std::string& description);
  // The dtype to write these rows in. Throws Error if NumPy has none.
  explicit Dtype(const Schema& schema);

  [[nodiscard]] std::string description() const;
  [[nodiscard]] size_t size() const;
  // Sets the sample type and the column types. Schema::columns must already be set.
  void describe(Schema& schema) const;

  // Whether the file's cell type differs from that of Rows::values, as for f2, b1, u4, i8 and u8.
  [[nodiscard]] bool needs_converting() const;
  void make_native(const Bytes& cells) const;
  // Converts native cells into the values and residuals of `rows`.
  void load(const Bytes& cells, Rows& rows) const;
  // Converts the cells of `rows` to this dtype, stopping before the first cell that it cannot hold.
  [[nodiscard]] Bytes store(const Rows& rows) const;

 private:
  const Known* known_;
  bool swapped_ = false;
};

}  // namespace sig
