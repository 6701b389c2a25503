#include "formats/file_format.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "formats/audio/flac.h"
#include "formats/audio/wav.h"
#include "formats/binary/npy.h"
#include "formats/binary/raw.h"
#include "formats/compression/compressed_file.h"
#include "formats/csv/csv.h"
#include "formats/edf/edf.h"
#include "formats/hdf5/format.h"
#include "formats/keyed/jsonl.h"
#include "formats/mcap/mcap.h"
#include "formats/parquet/parquet.h"
#include "formats/points/ply.h"
#include "formats/points/vecs.h"
#include "formats/sigmf/sigmf.h"
#include "formats/table/selecting_reader.h"
#include "formats/xlsx/xlsx.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

std::string last_extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

// The names of the streams for a message, numeric ones first.
std::string list_choices(std::span<const StreamInfo> streams) {
  constexpr size_t kMostListed = 40;
  std::vector<std::string> names;
  for (const bool is_numeric : {true, false}) {
    for (const StreamInfo& stream : streams) {
      if (stream.is_numeric == is_numeric && names.size() < kMostListed)
        names.push_back(fmt::format("'{:.200}'", stream.name));
    }
  }
  const size_t more = streams.size() - names.size();
  return fmt::format("{}{}", fmt::join(names, ", "), more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace

const std::vector<FileFormat>& file_formats() {
  static const std::vector<FileFormat> formats = with_decompression({
      with_compression(csv_format()),
      with_selection(npy_format()),
      with_compression(with_selection(raw_format())),
      with_selection(ply_format()),
      with_selection(vecs_format()),
      with_selection(wav_format()),
      with_selection(flac_format()),
      hdf5_format(),
      with_selection(sigmf_format()),
      with_compression(jsonl_format()),
      xlsx_format(),
      parquet_format(),
      arrow_format(),
      mcap_format(),
      edf_format(),
      bdf_format(),
  });
  return formats;
}

std::string compression_extension_of(const std::string& path) {
  const std::string last = last_extension_of(path);
  return last == ".gz" || last == ".zst" || last == ".xz" || last == ".bz2" ? last : "";
}

std::string extension_of(const std::string& path) {
  return last_extension_of(path.substr(0, path.size() - compression_extension_of(path).size()));
}

const FileFormat* file_format_of(const std::string& path) {
  const std::string extension = extension_of(path);
  for (const FileFormat& format : file_formats()) {
    if (std::ranges::count(format.extensions, extension) > 0) return &format;
  }
  return nullptr;
}

std::vector<std::string> files_of(const FileFormat& format, const std::string& path) {
  if (!format.has_file_per_extension) return {path};
  const std::string own = last_extension_of(path);
  const bool has_own = std::ranges::count(format.extensions, own) > 0;
  const std::string stem = path.substr(0, path.size() - (has_own ? own.size() : 0));
  std::vector<std::string> files(format.extensions.size());
  std::ranges::transform(format.extensions, files.begin(), [&](const std::string& extension) {
    return extension == own ? path : stem + extension;
  });
  return files;
}

Property stream_property() {
  return Property::text(kStream,
                        "Which of the file's streams to read: a topic, dataset or sheet; info lists them");
}

size_t choose_stream(std::span<const StreamInfo> streams, const std::string& wanted) {
  if (streams.empty()) throw Error("the file holds no stream to read");
  if (wanted.empty()) {
    if (streams.size() == 1) return 0;
    if (std::ranges::count(streams, true, &StreamInfo::is_numeric) == 1)
      return std::ranges::find(streams, true, &StreamInfo::is_numeric) - streams.begin();
    throw Error("the file holds {} streams; choose one with `stream`: {}", streams.size(),
                list_choices(streams));
  }
  for (const std::string& name : {wanted, wanted.starts_with('/') ? wanted.substr(1) : "/" + wanted}) {
    const auto found = std::ranges::find(streams, name, &StreamInfo::name);
    if (found != streams.end()) return found - streams.begin();
  }
  throw Error("there is no stream '{}'; `stream` takes {}", wanted, list_choices(streams));
}

}  // namespace sig
