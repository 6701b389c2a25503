#pragma once

#include "kernels/arrays/array.h"
#include "kernels/backend.h"
#include "kernels/regrid/regrid_setup.h"

// From the knots and the grid of a call on arrays to its plan.
namespace sig {

// The knots or the grid of a call.
struct GivenPoints {
  enum class Kind : uint8_t { by_options, one_vector, for_each_row };

  Kind kind = Kind::by_options;
  PointType type = PointType::f64;  // From point_type().
  int64_t count = 0;
  Bytes numbers = {};  // Of the one vector, on the host.

  [[nodiscard]] bool equals(const GivenPoints& other) const;
};

// The type that holds points of `type` without rounding, in a job that computes in `scalar`.
PointType point_type(ElementType type, Scalar scalar);
ElementType element_type(PointType type);

// A plan, and the job's tables for what it cannot hold: vectors with missing points, and integers that f64
// would round. The tables of points for each row have no bytes yet.
struct PlannedRegrid {
  RegridSetup setup;
  std::array<RegridTask::Table, RegridTask::table_count> tables;
};

// `type` is that of the values as the job computes them, and a row has `count` of them. Throws Error.
PlannedRegrid plan_regrid(RegridOptions options, SampleType type, int64_t count, const GivenPoints& knots,
                          const GivenPoints& grid);

// Returns the extents of some grids on the host, each of `count` points.
RegridTask::Table extents_of(Method method, const RegridTask::Table& grids, int64_t count,
                             bool has_integer_knots);

}  // namespace sig
