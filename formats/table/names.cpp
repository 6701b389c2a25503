#include "formats/table/names.h"

#include <fnmatch.h>

#include <charconv>

#include "formats/text/chars.h"
#include "kernels/base/error.h"

namespace sig::csv {
namespace {

bool is_escape(std::string_view text, size_t at) {
  return text[at] == '\\' && at + 1 < text.size() &&
         std::string_view(",;=*?\\").find(text[at + 1]) != std::string_view::npos;
}

// Brackets hold units in a header, so they are no character class here.
std::string glob_of(std::string_view item) {
  std::string glob;
  for (size_t i = 0; i < item.size(); ++i) {
    if (is_escape(item, i)) {
      glob += item[i++];
    } else if (item[i] == '[' || item[i] == '\\') {
      glob += '\\';
    }
    glob += item[i];
  }
  return glob;
}

template <class Matches>
std::vector<size_t> columns_where(std::span<const std::string> names, Matches matches) {
  std::vector<size_t> columns;
  for (size_t i = 0; i < names.size(); ++i) {
    if (matches(names[i])) columns.push_back(i);
  }
  return columns;
}

std::vector<size_t> exactly(std::string_view item, std::span<const std::string> names) {
  const std::string plain = unescaped(item);
  return columns_where(names, [&](const std::string& name) { return name == item || name == plain; });
}

std::vector<size_t> matching(std::string_view item, std::span<const std::string> names) {
  if (auto columns = exactly(item, names); !columns.empty()) return columns;
  if (item.starts_with('#')) {
    size_t place = 0;
    if (std::from_chars(item.begin() + 1, item.end(), place).ptr != item.end()) {
      return exactly(trimmed(item.substr(1)), names);  // A commented header's first name, as it is written.
    }
    return place >= 1 && place <= names.size() ? std::vector{place - 1} : std::vector<size_t>();
  }
  const std::string glob = glob_of(item);
  for (const int flags : {0, FNM_CASEFOLD}) {
    auto columns = columns_where(
        names, [&](const std::string& name) { return fnmatch(glob.c_str(), name.c_str(), flags) == 0; });
    if (!columns.empty()) return columns;
  }
  return {};
}

std::string listed(std::span<const std::string> names) {
  constexpr size_t kMost = 30;
  std::string text;
  for (size_t i = 0; i < std::min(names.size(), kMost); ++i) {
    text += i == 0 ? "" : ", ";
    text += names[i].empty() ? fmt::format("#{}", i + 1) : shown(names[i]);
  }
  return names.size() > kMost ? fmt::format("{} and {} more", text, names.size() - kMost) : text;
}

}  // namespace

std::vector<std::string> split_unescaped(std::string_view text, std::string_view marks) {
  std::vector<std::string> parts(1);
  for (size_t i = 0; i < text.size(); ++i) {
    if (marks.find(text[i]) != std::string_view::npos) {
      parts.emplace_back();
      continue;
    }
    if (is_escape(text, i)) parts.back() += text[i++];
    parts.back() += text[i];
  }
  return parts;
}

std::string unescaped(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (is_escape(text, i)) ++i;
    plain += text[i];
  }
  return plain;
}

std::vector<size_t> find_columns(std::string_view list, std::span<const std::string> names,
                                 std::string_view flag) {
  std::vector<size_t> columns = exactly(trimmed(list), names);
  if (!columns.empty()) return columns;
  for (const std::string& item : split_unescaped(list, ",")) {
    const std::vector<size_t> found = matching(trimmed(item), names);
    if (found.empty()) {
      throw Error("`{}`: there is no column {}; the columns are {}", flag, shown(item), listed(names));
    }
    columns.insert(columns.end(), found.begin(), found.end());
  }
  return columns;
}

std::string describe_column(std::span<const std::string> names, size_t column) {
  return names[column].empty() ? fmt::format("column {}", column + 1) : "column " + shown(names[column]);
}

}  // namespace sig::csv
