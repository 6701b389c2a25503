#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/hdf5/output.h"
#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"

namespace sig::hdf5 {

// A NetCDF variable that grows by rows. It starts in its source's type, and is copied to a wider one if a
// later cell needs that.
class Variable {
 public:
  // `code` is a NumPy code such as "i2", or empty for text. A `width` above 0 makes a second dimension.
  Variable(OutputFile& file, const std::string& wanted_name, std::string code, int64_t width = 0);

  // Each of these holds the cells until store().
  void add(const Schema& schema, const Rows& rows, int64_t first_channel);
  void add(double value);
  void add_integer(Int128 value);
  // Text goes into a variable of numbers for as long as it spells them.
  void add_text(std::string_view text) { texts_.add(text); }

  // Before the first store().
  void use_floats() { code_ = "f8"; }
  // Multiplies the integers so far.
  void multiply(int64_t factor);
  // Returns whether the dataset is new or has changed, and so needs describe().
  bool store(int64_t chunk_rows);
  // After store(): adds rows that are never written, for a dimension without coordinates.
  void skip(int64_t rows) { dataset_.grow(shape_of(dataset_.shape()[0] + rows)); }
  // Names the dataset, as the last of its group, and writes its attributes.
  void describe();

  [[nodiscard]] hid_t id() const { return dataset_.id(); }
  [[nodiscard]] const std::string& name() const { return name_; }

  Attributes attributes;
  bool is_boolean = false;
  bool is_coordinate = false;

 private:
  struct Numbers {
    [[nodiscard]] std::optional<Int128> integer(size_t index) const;
    void add_integer(Int128 value);

    std::vector<double> values;
    std::vector<int16_t> residuals;  // Up to the last that is not 0.
  };

  void parse_texts();
  [[nodiscard]] std::string fitting_code();
  void rewrite(const std::string& code, bool had_missing, int64_t chunk_rows);
  void append(const Numbers& numbers);
  void append(const TextCells& texts);
  [[nodiscard]] Box grow_by(size_t cells);
  [[nodiscard]] Shape shape_of(int64_t rows) const { return width_ > 0 ? Shape{rows, width_} : Shape{rows}; }

  OutputFile& file_;
  std::string name_;
  std::string code_;
  int64_t width_;
  OutputDataset dataset_;
  Numbers numbers_;
  TextCells texts_;
  int64_t factor_ = 1;  // For the cells that are stored already.
  // Of the integers so far.
  Int128 least_ = 0;
  Int128 most_ = 0;
  bool has_missing_ = false;
  bool has_long_integers_ = false;
};

// Fills a variable with dates, counted in the coarsest of seconds, ms, us and ns that holds them.
class DateCounts {
 public:
  // `variable` holds "i8". `zone` is for the attribute `time_zone`, unless it is empty.
  DateCounts(Variable& variable, const std::string& zone);

  void add(std::span<const int64_t> ticks, int tick_exp);
  // `text` is in ISO 8601, or empty for a missing cell.
  void add_text(std::string_view text, int tick_exp);

 private:
  Variable& variable_;
  int exponent_ = 0;
};

// The times of rows, as CF's units give them.
class TimeVariable {
 public:
  TimeVariable(OutputFile& file, const Schema& schema, const std::string& name);

  void add(const Schema& schema, const Rows& rows, Reporter& reporter);

  Variable variable;

 private:
  void add_counts(std::span<const int64_t> ticks, const Schema& schema, Reporter& reporter);

  std::optional<DateCounts> dates_;
  Rational unit_;  // Of numeric times, in seconds.
  bool has_warned_ = false;
};

}  // namespace sig::hdf5
