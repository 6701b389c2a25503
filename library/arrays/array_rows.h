#pragma once

#include "kernels/arrays/array_call.h"
#include "kernels/base/rows.h"

// Between Rows and host arrays whose axis 0 runs along the rows. 64-bit integers stay exact.
namespace sig {

// The rows view the array's own memory if that suits the kernels, unless `copies` is set.
Rows rows_of_array(ArrayCall& call, const Array& array, bool copies);

// `rows` have the sample type `type`, and the shape of `to`.
void store_rows(ArrayCall& call, const Rows& rows, SampleType type, const Array& to);

}  // namespace sig
