#pragma once

#include <string>
#include <vector>

#include "kernels/base/rows.h"

namespace sig {

// Separates the columns that make up a row's signal from the others, such as a sample ID, which become
// carried text columns.
class SignalColumns {
 public:
  // `signal` lists columns of `schema`, rising; an empty list stands for all of them.
  SignalColumns(const Schema& schema, const std::vector<int64_t>& signal);

  // Returns the side columns of a result that has `columns` numeric columns in place of the signal.
  [[nodiscard]] std::vector<SideColumn> side(int64_t columns) const;

  // The type that all of the signal's columns have, or else `number`.
  [[nodiscard]] ColumnType type() const { return signal_type_; }
  [[nodiscard]] bool is_whole_row() const { return signal_columns_ == columns_; }

  // Returns rows with only the signal's columns as values. All other columns become carried text.
  [[nodiscard]] Rows split(Rows rows, const Allocate& allocate) const;

 private:
  struct Other {
    SideColumn column;  // With its place in the input.
    int64_t numeric;    // Its number among the numeric columns, or −1 if it was a side column already.
  };

  [[nodiscard]] std::string text_of(const Rows& rows, int64_t cell) const;

  const Schema& schema_;
  SampleType type_;
  int64_t columns_;
  int64_t signal_columns_;
  ColumnType signal_type_;
  std::vector<ColumnRun> runs_;
  std::vector<Other> others_;
};

}  // namespace sig
