#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "formats/compression/codec.h"
#include "formats/io/reader.h"

namespace sig::xlsx {

struct ZipEntry {
  std::string name;
  int64_t header = 0;  // The offset of its local header.
  int64_t packed_size = 0;
  int64_t size = 0;
  uint32_t crc = 0;
  uint16_t method = 0;
};

// The directory of a zip archive.
class ZipDirectory {
 public:
  // `file` must have a size.
  explicit ZipDirectory(ByteSource& file);

  // Names match in any letter case. Returns null if there is no such entry.
  [[nodiscard]] const ZipEntry* find(const std::string& name) const;

 private:
  std::map<std::string, ZipEntry> entries_;
};

// Reads one entry, and checks its size and checksum. Several may read one file by turns.
class ZipStream {
 public:
  ZipStream(ByteSource& file, ZipEntry entry);

  // Returns some bytes, or none at the end.
  size_t read(std::span<std::byte> into);
  [[nodiscard]] double share_read() const;

 private:
  void refill();

  ByteSource& file_;
  ZipEntry entry_;
  std::unique_ptr<Codec> codec_;  // Null for an entry that is stored as it is.
  int64_t next_ = 0;              // In the file.
  int64_t end_ = 0;
  std::vector<std::byte> buffer_;
  std::span<const std::byte> unread_;
  int64_t produced_ = 0;
  uint32_t crc_ = 0;
  bool has_ended_ = false;
};

}  // namespace sig::xlsx
