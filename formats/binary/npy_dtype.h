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
  // Sets the sample type and the column types. `schema` has its columns already.
  void describe(Schema& schema) const;

  // Whether a cell is stored otherwise than in Rows::values.
  [[nodiscard]] bool needs_converting() const;
  void make_native(const Bytes& cells) const;
  // Converts native cells into the values and residuals of `rows`.
  void load(const Bytes& cells, Rows& rows) const;
  // The cells of `rows`, up to the first that the dtype cannot hold.
  [[nodiscard]] Bytes store(const Rows& rows) const;

 private:
  const Known* known_;
  bool swapped_ = false;
};

}  // namespace sig
