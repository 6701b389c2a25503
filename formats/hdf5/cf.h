#pragma once

#include <cmath>
#include <cstring>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "formats/hdf5/dataset.h"
#include "formats/table/labels.h"
#include "kernels/base/rational.h"
#include "kernels/base/reporter.h"

// The Climate and Forecast (CF) conventions, which give the numbers of a NetCDF variable their meaning.
namespace sig::hdf5 {

// The value of the attribute `time_zone` for dates that have no zone. CF's are in UTC by default.
constexpr const char* kNoZone = "none";

// Cells that lie a fixed number of bytes apart, and need not be aligned.
struct StridedCells {
  const std::byte* first;
  size_t stride;
  int64_t count;

  template <class T>
  [[nodiscard]] T at(int64_t index) const {
    T cell;
    std::memcpy(&cell, first + index * stride, sizeof cell);
    return cell;
  }
};

// Fill values, valid ranges and packing.
class Coding {
 public:
  // For cells of this type that stand for themselves.
  explicit Coding(std::string code) : stored_(std::move(code)), decoded_(stored_) {}
  // By the attributes of a dataset of plain numbers.
  Coding(const InputFile& file, const Dataset& dataset);

  // The NumPy code of the result. It is that of an integer only if the variable is not packed.
  [[nodiscard]] const std::string& code() const { return decoded_; }
  [[nodiscard]] bool changes_cells() const { return is_packed_ || !fills_.empty() || has_range_; }
  // Makes the result a float if cells may be missing.
  void use_floats();

  // Fills `into`. A missing cell becomes NaN, or for integers has its bit in `validity` cleared.
  void decode(const StridedCells& cells, std::byte* into, uint8_t* validity);
  // Adds the count of cells outside the valid range to the summary, if there were any.
  void summarize(const std::string& name, Reporter& reporter);

 private:
  template <class Stored, class Decoded>
  void decode_as(const StridedCells& cells, Decoded* into, uint8_t* validity);

  std::string stored_;
  std::string decoded_;
  bool is_packed_ = false;
  double scale_ = 1;
  double offset_ = 0;
  std::vector<long double> fills_;
  bool has_range_ = false;
  long double least_ = -std::numeric_limits<long double>::infinity();
  long double most_ = std::numeric_limits<long double>::infinity();
  int64_t outside_ = 0;
};

// Whether the attribute `units` has the form "days since 2000-01-01".
bool counts_from_date(const Attributes& attributes);

// Turns counts of a unit since a date into ticks since 1970.
class DateCoding {
 public:
  // For counts of `unit` from time 0, which are no dates.
  DateCoding(std::string code, const csv::TimeUnit& unit);
  // Returns nothing if the attributes give no dates. Warns if that is for a calendar or a unit such as
  // months.
  static std::optional<DateCoding> of(const Dataset& dataset, const Coding& coding, Reporter& reporter);

  // `cells` are the result of the Coding. A NaN has its bit in `validity` cleared.
  void decode(const std::byte* cells, std::span<int64_t> ticks, uint8_t* validity) const;

  int tick_exp = -6;
  std::string zone;  // As Arrow names it. Empty if the dates have none.

 private:
  template <class T>
  [[nodiscard]] int64_t ticks_of(T count) const;

  void set_unit(const csv::TimeUnit& unit, int exponent);

  std::string code_;
  int64_t unit_ = 1;  // In ticks, like the epoch.
  Int128 epoch_ = 0;
};

inline void clear_bit(uint8_t* bits, int64_t index) { bits[index / 8] &= ~(1U << index % 8); }

}  // namespace sig::hdf5
