#pragma once

#include "formats/edf/header.h"
#include "kernels/base/reporter.h"

namespace sig::edf {

// Returns a header with the source's signal for each column of `schema`, and records that suit `rate`. Throws
// Error if EDF cannot hold the columns.
Header output_header(const Header& source, bool is_bdf, const Schema& schema, const Rational& rate,
                     Reporter& reporter);

// Sets the start of a header from output_header(), and adds a signal for annotations if it needs one. `time`
// is that of the first row, in nanoseconds by the local clock.
void set_output_start(Header& header, const Header& source, int64_t time);

}  // namespace sig::edf
