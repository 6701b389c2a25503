#pragma once

#include "kernels/base/incidents.h"
#include "kernels/base/reporter.h"

namespace sig::csv {

// Each column's lowest value. The rows must hold f32 or f64.
std::vector<double> lowest_values(const Schema& schema, const Rows& rows);

// Makes −99.99, −999 and −9999 missing in the columns where no other value is below half of them.
class Sentinels {
 public:
  // `schema` must outlive this.
  explicit Sentinels(const Schema& schema) : schema_(schema) {}

  // Takes the buffers in order, each with its lowest_values(). The first is judged as a whole. Throws Error
  // if a later value shows that an earlier sentinel was a measurement.
  void blank(Rows& rows, std::span<const double> lowest);
  void warn(Reporter& reporter);

 private:
  // Sets of sentinels, as bits.
  struct Column {
    uint8_t ruled_out = 0;
    uint8_t blanked = 0;
  };

  template <class T>
  void pass(Rows& rows, int64_t column, bool blanks);

  const Schema& schema_;
  std::vector<Column> columns_;
  Incidents found_;
  std::string first_found_;  // Its value and column.
};

}  // namespace sig::csv
