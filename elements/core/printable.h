#pragma once

#include <string>
#include <string_view>

namespace sig {

// `text` as valid UTF-8 that cannot steer a terminal: ESC becomes \x1b, and so does each other control
// character that is not in `kept`.
std::string printable(std::string_view text, std::string_view kept = "");

}  // namespace sig
