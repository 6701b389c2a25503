#include "library/options/input_options.h"

#include <glib.h>

#include <algorithm>

#include "formats/io/arrival.h"
#include "formats/table/names.h"
#include "kernels/base/error.h"
#include "library/options/option_text.h"

namespace sig {

std::vector<std::string> format_names(bool writes) {
  std::vector<std::string> names;
  for (const FileFormat& format : file_formats()) {
    if (writes ? format.make_writer == nullptr : format.make_reader == nullptr) continue;
    names.push_back(format.name);
    names.insert(names.end(), format.variants.begin(), format.variants.end());
  }
  return names;
}

const FileFormat* find_format(const std::string& path, const std::string& chosen, bool writes) {
  if (chosen.empty()) return file_format_of(path);
  if (const std::vector<std::string> names = format_names(writes); std::ranges::count(names, chosen) == 0)
    throw UsageError("`{}-format` takes {}, not '{}'", writes ? "output" : "input", alternatives(names),
                     chosen);
  return &*std::ranges::find_if(file_formats(), [&](const FileFormat& format) {
    return format.name == chosen || std::ranges::count(format.variants, chosen) > 0;
  });
}

std::string type_of_extension(const std::string& format, const std::string& path) {
  const std::string extension = extension_of(path);
  const std::string name = extension.empty() ? "" : extension.substr(1);
  return format == "raw" && sample_type_named(name) ? name : "";
}

std::optional<OwnValue> own_value(const std::string& option, const std::string& item) {
  const size_t digits = item.find_first_not_of("0123456789");
  if (digits == 0 || digits == std::string::npos || item[digits] != '=') return std::nullopt;
  std::string value = item.substr(digits + 1);
  // where=2=5 means COL=VALUE for a column named 2. Only N=COL=VALUE selects an input.
  if (option == "where" && csv::split_unescaped(value, "=").size() < 2) return std::nullopt;
  const guint64 number = g_ascii_strtoull(item.c_str(), nullptr, 10);
  if (number == 0) throw UsageError("`{}={}`: inputs are counted from 1", option, item);
  return OwnValue{number - 1, std::move(value)};
}

bool is_meant_for(const std::string& format, const std::string& option, const std::string& value,
                  const std::vector<std::string>& formats) {
  const auto is_table = [](const std::string& name) {
    return name == "csv" || name == "jsonl" || name == "xlsx" || name == "parquet" || name == "arrow";
  };
  if (is_table(format) || formats.size() == 1) return true;
  if (option == "time" && value == kArrival) return format == "raw";
  return (option != "select" && option != "where" && option != "time") ||
         std::ranges::none_of(formats, is_table);
}

std::string select_with_key(const std::string& select, const std::string& by) {
  return select.empty() || by.empty() || by == "none" ? select : select + ';' + by;
}

}  // namespace sig
