#pragma once

#include <functional>
#include <span>
#include <string>

#include "kernels/base/incidents.h"
#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"

namespace sig {

// Keeps a live stream going past rows that its job would refuse: their cells become missing.
class BadRows {
 public:
  using Test = std::function<bool(std::span<const double>)>;

  // `cause` says what `is_bad` finds, for the warning.
  BadRows(Test is_bad, std::string cause) : is_bad_(std::move(is_bad)), cause_(std::move(cause)) {}

  // `values` are those of `rows`, or some of their columns. Returns them, or a copy with NaN in the bad rows.
  // Integers cannot be missing, and stay as they are.
  Bytes blank(Scalar scalar, const Bytes& values, const Rows& rows);

  // Warns at the first bad row, at each tenfold count, and at the end.
  void warn(Reporter& reporter, bool is_end);

 private:
  template <class T>
  Bytes blank_as(const Bytes& values, const Rows& rows);

  Test is_bad_;
  std::string cause_;
  Incidents found_;
};

}  // namespace sig
