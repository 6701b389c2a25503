#pragma once

#include <string>
#include <string_view>

namespace sig {

// Returns `text` as valid UTF-8 that is safe for a terminal. Control characters that are not in `kept` are
// escaped: ESC becomes \x1b.
std::string printable(std::string_view text, std::string_view kept = "");

}  // namespace sig
