#include "formats/sigmf/metadata.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "formats/table/dates.h"
#include "formats/text/chars.h"
#include "kernels/base/error.h"

namespace sig::sigmf {
namespace {

using Json = nlohmann::json;

constexpr const char* kStart = "core:sample_start";
constexpr const char* kCount = "core:sample_count";

// Copying and printing JSON recurse, so its depth is checked first.
void check_depth(const std::string& text) {
  constexpr int kDeepest = 100;
  int depth = 0;
  bool is_quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') is_quoted = !is_quoted;
    if (!is_quoted) depth += c == '[' || c == '{' ? 1 : (c == ']' || c == '}' ? -1 : 0);
    if (depth > kDeepest) throw Error("the metadata is nested more than {} deep", kDeepest);
  }
}

Json parse_metadata(const std::string& text) {
  check_depth(text);
  Json all;
  try {
    all = Json::parse(text);
  } catch (const Json::exception& error) {
    std::string_view cause = error.what();
    cause = cause.substr(0, cause.find("; last read")).substr(cause.find(' ') + 1, 200);
    throw Error("the metadata is cut off or no JSON: {}", cause);
  }
  if (!all.is_object() || !all["global"].is_object()) throw Error("the metadata has no object 'global'");
  for (const char* name : {"captures", "annotations"}) {
    Json& list = all[name];
    if (list.is_null()) list = Json::array();
    if (!list.is_array() ||
        !std::all_of(list.begin(), list.end(), [](const Json& item) { return item.is_object(); }))
      throw Error("'{}' is no list of objects", name);
  }
  return all;
}

// Some programs write counts such as 1024.0.
int64_t count_in(const Json& object, const char* key, int64_t absent = 0) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return absent;
  const double value = found->is_number() ? found->get<double>() : -1;
  if (!(value >= 0 && value < 0x1p62) || value != std::floor(value))
    throw Error("{} is {:.40}, and must be a whole number from 0 on", key, found->dump(-1, ' ', true));
  return found->get<int64_t>();
}

std::string text_in(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_string() ? found->get<std::string>() : "";
}

// The specification counts samples from core:offset on, but many files count from the start of their data.
int64_t index_of_first_sample(const Json& all) {
  const int64_t offset = count_in(all["global"], "core:offset");
  for (const char* name : {"captures", "annotations"}) {
    for (const Json& segment : all[name]) {
      if (count_in(segment, kStart) < offset) return 0;
    }
  }
  return offset;
}

std::string date_text(Int128 nanoseconds) {
  constexpr Int128 kSecond = 1'000'000'000;
  const Int128 seconds = floor_divide(nanoseconds, kSecond);
  std::string text;
  csv::append_date(text, "%Y-%m-%dT%H:%M:%S", to_int64(seconds));
  std::string fraction = fmt::format("{:09}", static_cast<int64_t>(nanoseconds - seconds * kSecond));
  while (fraction.size() > 3 && fraction.ends_with("000")) fraction.resize(fraction.size() - 3);
  return text + '.' + fraction + 'Z';
}

class Mover {
 public:
  Mover(const Json& all, const Result& result)
      : result_(result),
        base_(index_of_first_sample(all)),
        new_base_(base_ > 0 ? scaled(base_ + result.first) : 0) {}

  [[nodiscard]] int64_t scaled(long double samples) const {
    return std::llround(std::clamp(samples * result_.ratio, 0.0L, 0x1p62L));
  }

  [[nodiscard]] Json captures(Json all) const {
    Json moved = Json::array();
    for (Json& capture : all) {
      const long double skipped = result_.first - static_cast<long double>(count_in(capture, kStart) - base_);
      const int64_t start = scaled(-skipped);
      if (start >= result_.samples && !moved.empty()) continue;
      capture.erase("core:header_bytes");
      capture[kStart] = new_base_ + start;
      if (capture.contains("core:global_index"))
        capture["core:global_index"] =
            scaled(count_in(capture, "core:global_index") + std::max(skipped, 0.0L));
      if (skipped > 0 || (moved.empty() && start == 0)) delay(capture, skipped);
      if (!moved.empty() && moved.back()[kStart] == capture[kStart]) moved.erase(moved.size() - 1);
      moved.push_back(std::move(capture));
    }
    return moved;
  }

  // Each covers at least the time that it did.
  [[nodiscard]] Json annotations(Json all) const {
    constexpr long double kSlack = 1e-6;
    Json moved = Json::array();
    for (Json& annotation : all) {
      const int64_t count = count_in(annotation, kCount, -1);
      const long double first =
          (static_cast<long double>(count_in(annotation, kStart) - base_) - result_.first) * result_.ratio;
      const long double start = std::max(std::floor(first + kSlack), 0.0L);
      const long double end = count < 0 ? result_.samples : std::ceil(first + count * result_.ratio - kSlack);
      if (start >= result_.samples || (first < 0 && end <= 0)) continue;
      annotation[kStart] = new_base_ + static_cast<int64_t>(start);
      if (count > 0)
        annotation[kCount] =
            static_cast<int64_t>(std::clamp<long double>(end - start, 1, result_.samples - start));
      moved.push_back(std::move(annotation));
    }
    return moved;
  }

 private:
  void delay(Json& capture, long double samples) const {
    const auto date = csv::scan_date(text_in(capture, "core:datetime"), csv::DateOrder::ymd);
    const long double seconds = samples / result_.source_rate;
    if (samples == 0 || !date || !date->exists() || !(std::abs(seconds) < 1e9)) return;
    capture["core:datetime"] = date_text(date->ticks(-9) + std::llround(seconds * 1e9L));
  }

  const Result& result_;
  int64_t base_;
  int64_t new_base_;
};

}  // namespace

Description read_metadata(const std::string& text) {
  const Json all = parse_metadata(text);
  const Json& global = all["global"];
  Description found;
  found.datatype = text_in(global, "core:datatype");
  found.channels = count_in(global, "core:num_channels", 1);
  found.dataset = text_in(global, "core:dataset");
  found.sha512 = csv::lower_case(text_in(global, "core:sha512"));
  found.trailing_bytes = count_in(global, "core:trailing_bytes");
  if (global.contains("core:metadata_only") && global["core:metadata_only"] == true)
    throw Error("the recording is metadata only, and has no samples");
  if (const auto rate = global.find("core:sample_rate"); rate != global.end() && !rate->is_null()) {
    if (rate->is_number()) found.rate = parse_rational(rate->dump());
    if (!found.rate || *found.rate <= 0)
      throw Error("core:sample_rate is {:.40}, and must be a number above 0", rate->dump(-1, ' ', true));
  }
  const int64_t base = index_of_first_sample(all);
  for (const char* name : {"captures", "annotations"}) {
    for (const Json& segment : all[name]) {
      const int64_t start = count_in(segment, kStart) - base;
      found.last_start = std::max(found.last_start, start);
      if (const int64_t bytes = count_in(segment, "core:header_bytes"); bytes > 0)
        found.headers.push_back({start, bytes});
      for (const char* key : {kCount, "core:global_index"}) count_in(segment, key);
    }
  }
  std::ranges::stable_sort(found.headers, {}, &Header::start);
  found.json = all.dump(-1, ' ', true);
  return found;
}

std::string write_metadata(const std::string& source, const Result& result) {
  Json all = parse_metadata(source.empty() ? R"({"global": {}})" : source);
  const Mover mover(all, result);
  all["captures"] = mover.captures(std::move(all["captures"]));
  all["annotations"] = mover.annotations(std::move(all["annotations"]));
  Json& global = all["global"];
  if (global.contains("core:offset"))
    global["core:offset"] = mover.scaled(count_in(global, "core:offset") + result.first);
  for (const char* key : {"core:sha512", "core:dataset", "core:trailing_bytes", "core:sample_rate"})
    global.erase(key);
  global["core:datatype"] = result.datatype;
  if (result.rate) global["core:sample_rate"] = *result.rate;
  if (result.channels > 1 || global.contains("core:num_channels"))
    global["core:num_channels"] = result.channels;
  if (!global.contains("core:version")) global["core:version"] = "1.2.0";
  if (source.empty()) {
    Json& capture = all["captures"].emplace_back(Json{{kStart, 0}});
    if (result.start) capture["core:datetime"] = date_text(*result.start);
  }
  // The three lists come in the specification's order, and then any others.
  std::string text = "{";
  const auto append = [&](const std::string& key, const Json& value) {
    const std::string member = Json{{key, value}}.dump(2);
    text += (text.size() > 1 ? "," : "") + member.substr(1, member.size() - 3);
  };
  for (const char* key : {"global", "captures", "annotations"}) {
    append(key, all[key]);
    all.erase(key);
  }
  for (const auto& other : all.items()) append(other.key(), other.value());
  return text + "\n}\n";
}

}  // namespace sig::sigmf
