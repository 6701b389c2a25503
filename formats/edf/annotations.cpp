#include "formats/edf/annotations.h"

#include <algorithm>
#include <cstdlib>

#include "formats/edf/header.h"
#include "formats/text/chars.h"
#include "formats/text/numbers.h"
#include "kernels/base/error.h"

namespace sig::edf {
namespace {

// A list is ONSET [kBeforeDuration DURATION] kAfterText, then TEXT kAfterText for each annotation, then NUL.
constexpr char kAfterText = 20;
constexpr char kBeforeDuration = 21;

std::string_view take_until(std::string_view& bytes, char mark) {
  const std::string_view taken = bytes.substr(0, bytes.find(mark));
  bytes.remove_prefix(std::min(taken.size() + 1, bytes.size()));
  return taken;
}

int64_t nanoseconds_in(std::string_view text) {
  constexpr int64_t kFurthest = 1'000'000'000 * kSecond;
  const auto number = csv::read_number(text, {});
  const auto decimal = number ? csv::decimal_of(*number) : std::nullopt;
  const auto scaled = decimal ? decimal->scaled(9) : std::nullopt;
  if (!scaled || *scaled < -kFurthest || *scaled > kFurthest)
    throw Error("an annotation has {} in place of a time, so the file is damaged", csv::shown(as_utf8(text)));
  return *scaled;
}

}  // namespace

std::optional<int64_t> parse_annotations(std::string_view bytes, std::vector<Annotation>& annotations) {
  std::optional<int64_t> own_time;
  for (bool is_first = true; !bytes.empty(); is_first = false) {
    std::string_view list = take_until(bytes, '\0');
    bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));
    if (csv::trimmed(list).empty()) continue;
    std::string_view times = take_until(list, kAfterText);
    const int64_t onset = nanoseconds_in(take_until(times, kBeforeDuration));
    const auto duration = times.empty() ? std::nullopt : std::optional(nanoseconds_in(times));
    if (is_first && (list.empty() || list.starts_with(kAfterText))) own_time = onset;
    while (!list.empty()) {
      if (const std::string_view text = take_until(list, kAfterText); !text.empty())
        annotations.push_back({onset, duration, as_utf8(text)});
    }
  }
  return own_time;
}

std::string format_annotation(const Annotation& annotation) {
  std::string list = (annotation.onset < 0 ? "" : "+") + seconds_text(annotation.onset);
  if (annotation.duration) list += kBeforeDuration + seconds_text(*annotation.duration);
  return list + kAfterText + annotation.text + kAfterText + '\0';
}

}  // namespace sig::edf
