#pragma once

#include "kernels/regrid/regridder.h"

namespace sig {

// Returns a Stream that regrids signals which run down the rows, with their knots in the first column. It
// holds the whole table. With `only_if_likely`, it does so only if the first rows show such knots, and
// otherwise regrids each row.
std::unique_ptr<Stream> make_column_regridder(const StreamContext& context, Schema input,
                                              RegridOptions options, bool only_if_likely);

// Whether `input` is a table of two columns, which may hold one spectrum.
bool may_run_down_rows(const Schema& input);

}  // namespace sig
