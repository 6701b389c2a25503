// The offsets here are those of PKWARE's APPNOTE.TXT, sections 4.3 and 4.5.

#include "formats/xlsx/zip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <string_view>
#include <utility>

#include "formats/compression/derived_source.h"
#include "formats/text/chars.h"
#include "kernels/base/error.h"

namespace sig::xlsx {
namespace {

constexpr int64_t kMostDirectoryBytes = 16 << 20;
constexpr uint16_t kStored = 0;
constexpr uint16_t kDeflated = 8;

[[noreturn]] void fail_directory() { throw Error("the directory of the workbook's zip archive is damaged"); }

std::string read_range(ByteSource& file, int64_t start, int64_t size) {
  const int64_t whole = file.size().value_or(0);
  if (start > whole || size > whole - start) fail_directory();
  std::string bytes(size, '\0');
  file.seek(start);
  if (file.read(std::as_writable_bytes(std::span(bytes))) != bytes.size()) fail_directory();
  return bytes;
}

// A little-endian field. It is never negative.
int64_t field_at(std::string_view bytes, size_t offset, size_t size) {
  if (offset + size > bytes.size()) fail_directory();
  uint64_t value = 0;
  for (size_t i = size; i-- > 0;) value = value << 8 | static_cast<uint8_t>(bytes[offset + i]);
  if (value > uint64_t{1} << 60) fail_directory();
  return static_cast<int64_t>(value);
}

std::string read_directory(ByteSource& file) {
  constexpr size_t kEndBytes = 22;
  constexpr size_t kLocatorBytes = 20;
  const int64_t whole = file.size().value_or(0);
  const std::string start = read_range(file, 0, std::min<int64_t>(whole, 4));
  if (start == "\xD0\xCF\x11\xE0")
    throw Error("the workbook has a password, or is in the old xls format; save it as xlsx with no password");
  const int64_t tail_size = std::min<int64_t>(whole, kLocatorBytes + kEndBytes + UINT16_MAX);
  const std::string tail = read_range(file, whole - tail_size, tail_size);
  const size_t end =
      tail.size() < kEndBytes ? std::string::npos : tail.rfind("PK\5\6", tail.size() - kEndBytes);
  if (end == std::string::npos && start.starts_with("PK"))
    throw Error("the file is cut off: its zip archive has no directory at its end");
  if (end == std::string::npos)
    throw Error("it is not an xlsx workbook; for a text table, give `input-format=csv`");
  int64_t size = field_at(tail, end + 12, 4);
  int64_t offset = field_at(tail, end + 16, 4);
  if (end >= kLocatorBytes && tail.compare(end - kLocatorBytes, 4, "PK\6\7") == 0) {
    const std::string zip64 = read_range(file, field_at(tail, end - kLocatorBytes + 8, 8), 56);
    size = field_at(zip64, 40, 8);
    offset = field_at(zip64, 48, 8);
  }
  if (size > kMostDirectoryBytes) fail_directory();
  return read_range(file, offset, size);
}

// Fields that do not fit 32 bits are in the extra field number 1.
void read_zip64(std::string_view extra, ZipEntry& entry) {
  for (size_t offset = 0; offset + 4 <= extra.size(); offset += 4 + field_at(extra, offset + 2, 2)) {
    if (field_at(extra, offset, 2) != 1) continue;
    size_t next = offset + 4;
    for (int64_t* value : {&entry.size, &entry.packed_size, &entry.header}) {
      if (*value == UINT32_MAX) *value = field_at(extra, std::exchange(next, next + 8), 8);
    }
  }
}

}  // namespace

ZipDirectory::ZipDirectory(ByteSource& file) {
  constexpr size_t kFixedBytes = 46;
  const std::string directory = read_directory(file);
  for (std::string_view rest = directory; rest.starts_with("PK\1\2");) {
    const size_t name_size = field_at(rest, 28, 2);
    const size_t extra_size = field_at(rest, 30, 2);
    const size_t size = kFixedBytes + name_size + extra_size + field_at(rest, 32, 2);
    if (size > rest.size()) fail_directory();
    ZipEntry entry{std::string(rest.substr(kFixedBytes, name_size)),
                   field_at(rest, 42, 4),
                   field_at(rest, 20, 4),
                   field_at(rest, 24, 4),
                   static_cast<uint32_t>(field_at(rest, 16, 4)),
                   static_cast<uint16_t>(field_at(rest, 10, 2))};
    read_zip64(rest.substr(kFixedBytes + name_size, extra_size), entry);
    std::ranges::replace(entry.name, '\\', '/');
    entries_[csv::lower_case(entry.name)] = entry;
    rest.remove_prefix(size);
  }
}

const ZipEntry* ZipDirectory::find(const std::string& name) const {
  const auto found = entries_.find(csv::lower_case(name));
  return found == entries_.end() ? nullptr : &found->second;
}

ZipStream::ZipStream(ByteSource& file, ZipEntry entry)
    : file_(file), entry_(std::move(entry)), buffer_(64 << 10) {
  const std::string header = read_range(file, entry_.header, 30);
  next_ = entry_.header + std::ssize(header) + field_at(header, 26, 2) + field_at(header, 28, 2);
  end_ = next_ + entry_.packed_size;
  if (!header.starts_with("PK\3\4") || end_ > file.size().value_or(0)) fail_directory();
  if ((field_at(header, 6, 2) & 1) != 0) throw Error("it is encrypted; save the workbook with no password");
  if (entry_.method != kStored && entry_.method != kDeflated)
    throw Error("it is compressed by zip's method {}, and xlsx allows only deflate", entry_.method);
  check_expansion(entry_.size, entry_.packed_size, 256 << 20, 200);
  if (entry_.method == kDeflated) codec_ = make_decompressor(Compression::deflate);
}

void ZipStream::refill() {
  file_.seek(next_);
  unread_ = {buffer_.data(),
             file_.read(std::span(buffer_).first(std::min<size_t>(end_ - next_, buffer_.size())))};
  if (unread_.empty()) throw Error("its data is cut off");
  next_ += std::ssize(unread_);
}

size_t ZipStream::read(std::span<std::byte> into) {
  std::span<std::byte> room = into;
  while (!has_ended_ && room.size() == into.size()) {
    if (codec_) {
      has_ended_ = codec_->step(unread_, room, false);
    } else {
      const size_t count = std::min(unread_.size(), room.size());
      std::ranges::copy(unread_.first(count), room.begin());
      unread_ = unread_.subspan(count);
      room = room.subspan(count);
      has_ended_ = unread_.empty() && next_ == end_;
    }
    if (!has_ended_ && room.size() == into.size() && unread_.empty()) refill();
  }
  const size_t count = into.size() - room.size();
  produced_ += static_cast<int64_t>(count);
  crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(into.data()), count);
  if (produced_ > entry_.size || (has_ended_ && produced_ < entry_.size))
    throw Error("it is damaged: it does not have the {} bytes that the archive states", entry_.size);
  if (has_ended_ && crc_ != entry_.crc) throw Error("it is damaged: its checksum is wrong");
  return count;
}

double ZipStream::share_read() const {
  return static_cast<double>(produced_) / static_cast<double>(std::max<int64_t>(entry_.size, 1));
}

}  // namespace sig::xlsx
