#pragma once

#include <string>
#include <vector>

#include "formats/file_format.h"

// Files of any format inside gzip, zstd, xz or bzip2.
namespace sig {

// The name of the property that compresses a writer's output.
constexpr const char* kCompress = "compress";

// Returns the value of kCompress that the path's last extension stands for: "gzip" for log.csv.GZ. Returns ""
// for a plain file.
std::string compression_of(const std::string& path);
// The reverse: ".gz" for "gzip", and "" for "none".
std::string extension_for(const std::string& compression);
// "log.csv" for log.csv.gz.
std::string without_compression(const std::string& path);
// The file's name without its folder and extension: "log" for log.csv and for log.csv.gz.
std::string stem_of(const std::string& path);

// Makes the formats' readers take compressed files too.
std::vector<FileFormat> with_decompression(std::vector<FileFormat> formats);

// Adds the property kCompress, for a format whose writer never rewrites its output.
FileFormat with_compression(FileFormat format);
bool can_compress(const FileFormat& format);

}  // namespace sig
