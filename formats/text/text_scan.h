#pragma once

#include <cstdint>
#include <string_view>

// SIMD scans that a single thread runs over the whole file, so they must be far faster than parsing.
namespace sig::csv {

// LF, CRLF and CR each end one line.
int64_t count_lines(std::string_view text);

bool is_ascii(std::string_view text);

}  // namespace sig::csv
