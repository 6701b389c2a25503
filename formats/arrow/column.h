#pragma once

#include <memory>
#include <string_view>

#include "formats/arrow/field.h"
#include "formats/text/numbers.h"

namespace sig::arrow {

// Reads the cells of one Arrow array. The field and the array must outlive it.
class Column {
 public:
  // `offset` is that of the batch. Throws Error if the array cannot have the field's type and `count` rows.
  Column(const Field& field, const ArrowArray& array, int64_t offset, int64_t count);

  [[nodiscard]] const Type& type() const { return dictionary_ ? dictionary_->type_ : type_; }
  [[nodiscard]] const Column* dictionary() const { return dictionary_.get(); }
  [[nodiscard]] int64_t size() const { return size_; }

  // Returns the cells if they are stored as T, with no dictionary and no nulls; otherwise null.
  template <class T>
  [[nodiscard]] const T* dense() const {
    return validity_ == nullptr ? cells<T>() : nullptr;
  }
  // The same, whether or not some are null.
  template <class T>
  [[nodiscard]] const T* cells() const {
    const bool is_integer = type_.kind == Type::integer || type_.is_temporal();
    const bool fits = std::is_integral_v<T> ? is_integer && type_.is_signed == std::is_signed_v<T>
                                            : type_.kind == Type::floating;
    return fits && type_.bits == 8 * sizeof(T) && !dictionary_ &&
                   reinterpret_cast<uintptr_t>(data_) % sizeof(T) == 0
               ? static_cast<const T*>(data_) + offset_
               : nullptr;
  }

  [[nodiscard]] bool may_have_nulls() const {
    return validity_ != nullptr || dictionary_ || type_.kind == Type::null;
  }
  [[nodiscard]] bool is_null(int64_t row) const {
    if (validity_ != nullptr && !bit(validity_, row)) return true;
    return dictionary_ ? dictionary_->is_null(index(row)) : type_.kind == Type::null;
  }

  // The methods below take a row that is not null.

  // For types other than floats and strings: the stored integer, unless it has more than 128 bits.
  [[nodiscard]] std::optional<Int128> integer(int64_t row) const;
  // For types other than strings. A temporal type gives its count.
  [[nodiscard]] double number(int64_t row) const;
  // For strings.
  [[nodiscard]] std::string_view bytes(int64_t row) const;
  // The cell as a decimal number: in seconds for a temporal type, and for a float its shortest exact text.
  [[nodiscard]] std::optional<csv::Decimal> decimal(int64_t row) const;

  // The methods below take any row. They may use `room` for the text that they return.

  // The cell as a text table would have it.
  std::string_view spell(int64_t row, std::string& room) const;
  // The same, for output. A timestamp is in its own zone. In a binary type, a backslash and any byte that is
  // no printable ASCII is \xHH.
  std::string_view print(int64_t row, std::string& room) const;
  // The cell for Rows::carried, from which the writer restores it. Only a null is empty, so a string of n
  // quotation marks and nothing else gets n + 2.
  std::string_view carry(int64_t row, std::string& room) const;

 private:
  Column(const Type& type, const ArrowArray& array, int64_t offset, int64_t count);

  [[nodiscard]] bool bit(const void* bits, int64_t row) const {
    return (static_cast<const uint8_t*>(bits)[(offset_ + row) / 8] >> (offset_ + row) % 8 & 1) != 0;
  }
  template <class T>
  [[nodiscard]] T load(int64_t row) const;
  [[nodiscard]] std::optional<Int128> own_integer(int64_t row) const;
  [[nodiscard]] int64_t index(int64_t row) const;

  const Type& type_;  // For a dictionary, that of the indices.
  const ArrowArray& array_;
  int64_t offset_;
  int64_t size_;
  const void* validity_ = nullptr;
  const void* data_ = nullptr;
  std::unique_ptr<Column> dictionary_;
};

// The shortest decimal that reads back as `value`. Returns nothing if that is not finite.
std::optional<csv::Decimal> shortest_decimal(double value);
std::optional<csv::Decimal> shortest_decimal(float value);

}  // namespace sig::arrow
