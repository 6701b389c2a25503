#include "formats/table/names.h"

#include <fnmatch.h>

#include <charconv>

#include <fmt/ranges.h>
#include <numeric>
#include <optional>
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

// "#3" or "#1-384". Returns nothing if `item` is no such text, and an empty list if it is out of range.
std::optional<std::vector<size_t>> by_place(std::string_view item, size_t count) {
  size_t first = 0;
  const char* end = std::from_chars(item.begin() + 1, item.end(), first).ptr;
  size_t last = first;
  if (end != item.end() && *end == '-')
    end =
        std::from_chars(end + (std::string_view(end, item.end()).starts_with("-#") ? 2 : 1), item.end(), last)
            .ptr;
  if (end != item.end() || !is_digit(item.back())) return std::nullopt;
  std::vector<size_t> columns(first >= 1 && first <= last && last <= count ? last - first + 1 : 0);
  std::iota(columns.begin(), columns.end(), first - 1);
  return columns;
}

std::vector<size_t> matching(std::string_view item, std::span<const std::string> names, size_t count) {
  if (auto columns = exactly(item, names); !columns.empty()) return columns;
  // Text after the # may be the first name of a commented header, as it is written.
  if (item.starts_with('#')) return by_place(item, count).value_or(exactly(trimmed(item.substr(1)), names));
  const std::string glob = glob_of(item);
  for (const int flags : {0, FNM_CASEFOLD}) {
    auto columns = columns_where(
        names, [&](const std::string& name) { return fnmatch(glob.c_str(), name.c_str(), flags) == 0; });
    if (!columns.empty()) return columns;
  }
  return {};
}

std::string listed(std::span<const std::string> names, size_t count) {
  if (names.empty()) return count == 1 ? "#1 alone" : fmt::format("#1-{}", count);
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

std::vector<std::string> list_items(std::string_view text) {
  std::vector<std::string> items = split_unescaped(text, ";");
  std::erase(items, "");
  return items;
}

std::vector<Assignment> read_assignments(std::string_view text, std::string_view flag,
                                         const std::vector<std::string>& choices) {
  std::vector<Assignment> assignments;
  for (const std::string& item : list_items(text)) {
    const size_t mark = item.rfind('=');
    if (mark == std::string::npos || mark == 0 || std::ranges::count(choices, item.substr(mark + 1)) == 0)
      throw UsageError("`{}` takes NAME[,NAME...]=CHOICE with one of {}, not '{}'", flag,
                       fmt::join(choices, ", "), item);
    assignments.push_back({item.substr(0, mark), item.substr(mark + 1)});
  }
  return assignments;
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
                                 std::string_view flag, size_t unnamed) {
  const size_t count = names.empty() ? unnamed : names.size();
  std::vector<size_t> columns = exactly(trimmed(list), names);
  if (!columns.empty()) return columns;
  for (const std::string& item : split_unescaped(list, ",")) {
    const std::vector<size_t> found = matching(trimmed(item), names, count);
    if (found.empty()) {
      throw Error("`{}`: there is no column {}; the columns are {}", flag, shown(item), listed(names, count));
    }
    columns.insert(columns.end(), found.begin(), found.end());
  }
  return columns;
}

std::string describe_column(std::span<const std::string> names, size_t column) {
  return names[column].empty() ? fmt::format("column {}", column + 1) : "column " + shown(names[column]);
}

}  // namespace sig::csv
