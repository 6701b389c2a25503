#pragma once

#include <cstdint>
#include <string_view>

// The passes that one thread makes over all of a file's text, and so must be far quicker than parsing it.
namespace sig::csv {

// LF, CRLF and CR each end one line.
int64_t count_lines(std::string_view text);

bool is_ascii(std::string_view text);

}  // namespace sig::csv
