#pragma once

#include <functional>
#include <span>
#include <string>

#include "kernels/base/incidents.h"
#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"

namespace sig {

// Replaces invalid rows with NaN, so that a live stream continues where its job would otherwise throw.
class BadRows {
 public:
  using Test = std::function<bool(std::span<const double>)>;

  // `cause` says what `is_bad` finds, for the warning.
  BadRows(Test is_bad, std::string cause) : is_bad_(std::move(is_bad)), cause_(std::move(cause)) {}

  // `values` holds all or some columns of `rows`. Returns `values` itself, or a copy with NaN in the bad
  // rows. Integer samples cannot be NaN, and are returned unchanged.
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
