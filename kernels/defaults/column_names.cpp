#include "kernels/defaults/column_names.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "kernels/base/words.h"

namespace sig {
namespace {

// Each list has a space before and after every word.
constexpr std::string_view kIds = " id serial uid uuid guid imei ean mmsi mac ";
constexpr std::string_view kNumberings = " no nr number ";  // Only after a device: "site_no".
constexpr std::string_view kDevices =
    " sensor device entity station site node host machine meter subject vehicle instrument channel ";
constexpr std::string_view kTriggers = " trigger triggers trig stim stimulus marker markers ";
constexpr std::string_view kCodes = " status state mode gear flag flags label class category code ";
constexpr std::string_view kAngles = " heading hdg yaw roll azimuth bearing course cog dir direction ";
constexpr std::string_view kLongitudes = " lon lng longitude ";
constexpr std::string_view kDegrees = " deg degree degrees ° ";
constexpr std::string_view kRadians = " rad radian radians ";

// "State of charge" is no state.
bool has_word(std::string_view name, std::string_view list) {
  const std::vector<std::string> words = words_of(name);
  for (size_t i = 0; i < words.size(); ++i) {
    if (lists(list, words[i]) && (i + 1 == words.size() || words[i + 1] != "of")) return true;
  }
  return false;
}

}  // namespace

bool names_quaternion(const std::vector<std::string>& names, size_t first) {
  std::array<std::string, 4> parts;
  for (size_t i = 0; i < parts.size(); ++i) {
    for (const unsigned char c : names[first + i]) {
      if (std::isalnum(c) != 0) parts[i] += static_cast<char>(std::tolower(c));
    }
  }
  // The stem is the common prefix plus the common suffix: "quat" for quat_w, quat_x, quat_y, quat_z.
  std::string stem;
  const auto all_have = [&](auto end_of) {
    return std::ranges::all_of(
        parts, [&](const std::string& part) { return part.size() > 1 && end_of(part) == end_of(parts[0]); });
  };
  while (all_have([](const std::string& part) { return part.front(); })) {
    stem += parts[0].front();
    for (std::string& part : parts) part.erase(0, 1);
  }
  for (const size_t end = stem.size(); all_have([](const std::string& part) { return part.back(); });) {
    stem.insert(end, 1, parts[0].back());
    for (std::string& part : parts) part.pop_back();
  }
  std::ranges::sort(parts);
  const std::string letters = parts[0] + "," + parts[1] + "," + parts[2] + "," + parts[3];
  const auto is_one_of = [&](std::initializer_list<std::string_view> sets) {
    return std::ranges::count(sets, letters) > 0;
  };
  const auto has = [&](const char* word) { return stem.find(word) != std::string::npos; };
  const bool is_named = stem.starts_with('q') || stem.ends_with('q') || has("quat") || has("orient") ||
                        has("rot") || has("att");
  return is_one_of({"w,x,y,z", "scalar,x,y,z", "i,j,k,real", "i,j,k,w", "i,j,k,r"}) ||
         (is_named && is_one_of({"0,1,2,3", "1,2,3,4", "a,b,c,d", "s,x,y,z", "0,x,y,z"}));
}

bool names_id(std::string_view name) {
  return has_word(name, kIds) || (has_word(name, kDevices) && has_word(name, kNumberings));
}

bool names_device(std::string_view name) { return has_word(name, kDevices) || has_word(name, kIds); }
bool names_trigger(std::string_view name) { return has_word(name, kTriggers); }
bool names_code(std::string_view name) { return has_word(name, kCodes); }

std::optional<Angle> angle_named(std::string_view name) {
  std::vector<std::string> words = words_of(name);
  if (words.empty()) return std::nullopt;
  const bool in_degrees = lists(kDegrees, words.back());
  const bool in_radians = lists(kRadians, words.back());
  if (in_degrees || in_radians) words.pop_back();
  if (words.empty()) return std::nullopt;
  const bool is_longitude = lists(kLongitudes, words.back());
  if (!is_longitude && !lists(kAngles, words.back())) return std::nullopt;
  return Angle{.unit = in_degrees || (is_longitude && !in_radians) ? Method::degrees : Method::radians,
               .is_inferred = true,
               .is_unit_inferred = !in_degrees && !in_radians && !is_longitude};
}

}  // namespace sig
