#pragma once

#include <optional>

#include "formats/text/notices.h"

// Line noise in a live stream, as from a serial port.
namespace sig::csv {

// Counts a garbled line. `cause` completes a sentence that starts with "it", as "is too long" does.
void note_garbled(Notices& notices, int64_t line, const Message& cause);

// Returns `text` with noisy lines blanked, or nothing if there are none. `text` may be in any 8-bit encoding.
std::optional<std::string> without_noise(std::string_view text, int64_t first_line, Notices& notices);

}  // namespace sig::csv
