#include "formats/file_format.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "formats/audio/flac.h"
#include "formats/audio/wav.h"
#include "formats/binary/npy.h"
#include "formats/binary/raw.h"
#include "formats/csv/csv.h"
#include "formats/points/ply.h"
#include "formats/points/vecs.h"
#include "formats/table/selecting_reader.h"

namespace sig {

const std::vector<FileFormat>& file_formats() {
  static const std::vector<FileFormat> formats = {csv_format(),
                                                  with_selection(npy_format()),
                                                  with_selection(raw_format()),
                                                  with_selection(ply_format()),
                                                  with_selection(vecs_format()),
                                                  with_selection(wav_format()),
                                                  with_selection(flac_format())};
  return formats;
}

std::string extension_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return extension;
}

const FileFormat* file_format_of(const std::string& path) {
  const std::string extension = extension_of(path);
  for (const FileFormat& format : file_formats()) {
    if (std::ranges::count(format.extensions, extension) > 0) return &format;
  }
  return nullptr;
}

}  // namespace sig
