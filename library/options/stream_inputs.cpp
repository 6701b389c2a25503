#include "library/options/stream_inputs.h"

#include <glib.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "formats/compression/compressed_file.h"
#include "formats/load.h"
#include "formats/table/names.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

bool may_hold_streams(const InputFile& file) { return file.format != nullptr && file.format->list_streams; }

std::vector<std::string> stream_names(const std::string& list) {
  std::vector<std::string> names = csv::list_items(list);
  for (std::string& name : names) {
    for (size_t i = 0; (i = name.find("\\;", i)) != std::string::npos;) name.erase(i, 1);
  }
  return names;
}

// "/imu/data" gives "imu_data".
std::string label_for(const std::string& stream) {
  std::string label = stream.substr(stream.starts_with('/') ? 1 : 0);
  std::ranges::replace(label, '/', '_');
  return label;
}

// Chooses the streams of one file after another, and remembers the names that some file had.
class StreamChooser {
 public:
  explicit StreamChooser(const std::string& shared) : shared_(stream_names(shared)) {}

  std::vector<std::string> choose(const InputFile& file) {
    if (!file.streams.empty()) return stream_names(file.streams);
    if (!may_hold_streams(file)) return {};
    // A pipe can be read only once, so its streams cannot be listed first.
    if (std::error_code ignored; file.path == "-" || std::filesystem::is_other(file.path, ignored)) {
      found_.insert(shared_.begin(), shared_.end());
      return shared_;
    }
    const std::vector<StreamInfo> streams = with_source(file.path, [&] {
      return list_streams(file.path, *file.format, Settings(file.format->read_properties));
    });
    std::vector<std::string> chosen;
    for (const std::string& name : shared_) {
      try {
        chosen.push_back(streams[choose_stream(streams, name)].name);
        found_.insert(name);
      } catch (const Error& error) {
        refusals_.emplace(name, error.diagnostic().from(file.path));
      }
    }
    if (!chosen.empty()) return chosen;
    for (const StreamInfo& stream : streams) {
      if (stream.is_numeric) chosen.push_back(stream.name);
    }
    return chosen;
  }

  void check_all_found() const {
    for (const std::string& name : shared_) {
      if (found_.contains(name)) continue;
      if (refusals_.contains(name)) throw Error(refusals_.at(name));
      throw UsageError("`stream={}` is for no file, since each has streams of its own named", name);
    }
  }

 private:
  std::vector<std::string> shared_;
  std::set<std::string> found_;
  std::map<std::string, Diagnostic> refusals_;  // From the first file that lacks the name.
};

}  // namespace

bool has_streams(std::span<const InputFile> files) { return std::ranges::any_of(files, may_hold_streams); }

std::vector<StreamInput> inputs_of(std::span<const InputFile> files, const std::string& streams) {
  StreamChooser chooser(streams);
  std::vector<StreamInput> inputs;
  std::map<std::string, int64_t> uses_of_path;
  std::map<std::string, int64_t> uses_of_label;
  for (size_t i = 0; i < files.size(); ++i) {
    std::vector<std::string> chosen = chooser.choose(files[i]);
    if (chosen.empty()) chosen.emplace_back();
    for (const std::string& stream : chosen) {
      inputs.push_back({i, stream, ""});
      ++uses_of_path[files[i].path];
      ++uses_of_label[label_for(stream)];
    }
  }
  chooser.check_all_found();
  for (StreamInput& input : inputs) {
    const std::string& path = files[input.file].path;
    if (input.stream.empty() || uses_of_path[path] == 1) continue;
    std::string label = label_for(input.stream);
    if (uses_of_label[label] > 1) label.insert(0, stem_of(path) + ".");
    gchar* valid = g_utf8_make_valid(label.c_str(), -1);
    input.label = valid;
    g_free(valid);
  }
  return inputs;
}

}  // namespace sig
