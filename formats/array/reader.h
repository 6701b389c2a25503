#pragma once

#include "formats/array/layout.h"

namespace sig {

// What make_array_reader() makes of an array.
struct ArrayPlan {
  Schema schema;
  ArrayLayout layout;
  // Whether the rows are simply those of a 1-D or 2-D array, so that a format may read them its own way.
  bool is_plain = false;

  // The number of rows, in all parts together.
  [[nodiscard]] int64_t rows() const;
};

// Throws as make_array_reader() does.
ArrayPlan plan_array(const ArrayInfo& info, const Settings& settings, const ReadContext& context);

}  // namespace sig
