// Finds the column that tells several series in one table apart.
#pragma once

#include <optional>
#include <string>

#include "kernels/defaults/first_rows.h"
#include "kernels/resample/resample_options.h"

namespace sig {

// Numbers the distinct values of a key in their order of appearance.
class KeyNumbers {
 public:
  // `schema` must outlive this.
  KeyNumbers(const Schema& schema, std::vector<KeyColumn> key)
      : schema_(&schema), key_(std::move(key)), width_(schema.carried_columns()) {}

  size_t of(const RowRef& row) {
    return number_of(key_.size() == 1 && key_[0].is_text ? text_of(row, key_[0]) : bytes_of(row));
  }
  [[nodiscard]] size_t count() const { return values_.size(); }

 private:
  [[nodiscard]] std::string_view text_of(const RowRef& row, const KeyColumn& column) const {
    return (*row.rows->carried)[row.row * width_ + column.index];
  }
  std::string_view bytes_of(const RowRef& row);
  size_t number_of(std::string_view value);
  [[nodiscard]] size_t slot_of(std::string_view value) const;

  const Schema* schema_;
  std::vector<KeyColumn> key_;
  int64_t width_;
  TextCells values_;
  // A hash table with linear probing, since std::unordered_map would take a quarter of the time of a job with
  // groups. Each slot is a value's number plus 1, or 0.
  std::vector<uint32_t> slots_ = std::vector<uint32_t>(16);
  size_t last_ = 0;
  std::string bytes_;
};

// The columns whose name and type suggest a device, so that it is enough for their values to alternate.
std::vector<KeyColumn> named_keys(const Schema& schema, Sample sample);

// `sample` is a table's first MiB, in the file's order.
std::optional<KeyColumn> find_key(const Schema& schema, Sample sample);

// The column's name, or "" if it has none.
std::string name_of(const Schema& schema, const KeyColumn& column);

}  // namespace sig
