#include "elements/core/printable.h"

#include <fmt/format.h>

#include "elements/core/handles.h"

namespace sig {

std::string printable(std::string_view text, std::string_view kept) {
  if (text.empty()) return "";
  const auto valid = own(g_utf8_make_valid(text.data(), static_cast<gssize>(text.size())));
  std::string shown;
  for (const char* at = valid.get(); *at != '\0'; at = g_utf8_next_char(at)) {
    if (const gunichar character = g_utf8_get_char(at);
        g_unichar_iscntrl(character) && kept.find(*at) == std::string_view::npos) {
      shown += fmt::format("\\x{:02x}", character);
    } else {
      shown.append(at, g_utf8_next_char(at) - at);
    }
  }
  return shown;
}

}  // namespace sig
