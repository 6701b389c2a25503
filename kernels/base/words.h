#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace sig {

// Splits a name into lower-case words: "recvTime_ms" gives recv, time and ms.
std::vector<std::string> words_of(std::string_view name);

// Whether `word` is in `list`, which has a space before and after every word.
bool lists(std::string_view list, std::string_view word);

}  // namespace sig
