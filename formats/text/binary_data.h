#pragma once

#include <string_view>

namespace sig::csv {

// Throws Error if the first bytes of a source are binary data, in which the table reader might find a few
// digits. `start` and `end` are the two ends of those bytes, since a table may have noise at one of them.
void refuse_binary_data(std::string_view start, std::string_view end);

}  // namespace sig::csv
