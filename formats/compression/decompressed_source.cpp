#include "formats/compression/decompressed_source.h"

#include <algorithm>
#include <string_view>

#include "kernels/base/error.h"

namespace sig {

std::optional<Compression> sniff_compression(std::span<const std::byte> start) {
  using namespace std::string_view_literals;
  const std::string_view text(reinterpret_cast<const char*>(start.data()), start.size());
  if (text.starts_with("\x1F\x8B\x08")) return Compression::gzip;
  if (text.starts_with("\xFD\x37zXZ\0"sv)) return Compression::xz;
  // pzstd starts with a skippable frame.
  if (text.starts_with("\x28\xB5\x2F\xFD") ||
      (text.size() >= 4 && (text[0] & 0xF0) == 0x50 && text.substr(1, 3) == "\x2A\x4D\x18"))
    return Compression::zstd;
  // A table may start with the letters BZh, so the mark of the first block, or of the end, must follow.
  if (text.size() >= kMagicBytes && text.starts_with("BZh") &&
      (text.substr(4, 6) == "1AY&SY" || text.substr(4, 6) == "\x17rE8P\x90"))
    return Compression::bzip2;
  return std::nullopt;
}

DecompressedSource::DecompressedSource(ByteSource& file, Compression compression,
                                       std::span<const std::byte> start, bool may_be_constant)
    : file_(file),
      compression_(compression),
      may_be_constant_(may_be_constant),
      buffer_(std::max<size_t>(start.size(), 128 << 10)),
      unread_(buffer_.data(), start.size()),
      received_(std::ssize(start)) {
  std::ranges::copy(start, buffer_.begin());
}

bool DecompressedSource::refill() {
  unread_ = {buffer_.data(), file_.read(buffer_)};
  received_ += std::ssize(unread_);
  return !unread_.empty();
}

size_t DecompressedSource::produce(std::span<std::byte> into) {
  if (!may_be_constant_) check_expansion(position(), file_.size().value_or(received_), 1 << 30, 2000);
  std::span<std::byte> room = into;
  while (room.size() == into.size()) {
    if (!member_) {
      // xz allows zeros after a member, and tapes pad any file with them.
      unread_ = {std::ranges::find_if(unread_, [](std::byte b) { return b != std::byte{0}; }), unread_.end()};
      if (unread_.empty() && !refill()) return 0;
      if (unread_[0] == std::byte{0}) continue;
      member_ = make_decompressor(compression_);
    }
    try {
      if (member_->step(unread_, room, false)) member_.reset();
    } catch (const Error& error) {
      throw Error(at(fmt::format("byte {}", consumed())), "{}", error.diagnostic().message);
    }
    if (member_ && room.size() == into.size() && unread_.empty() && !refill()) {
      if (is_live() && was_cut_off()) return 0;
      throw Error("the file is cut off: its compressed data stops after {} bytes, before its end", received_);
    }
  }
  return into.size() - room.size();
}

void DecompressedSource::restart() {
  file_.seek(0);
  member_.reset();
  unread_ = {};
  received_ = 0;
}

double DecompressedSource::share_read() const {
  return static_cast<double>(consumed()) /
         static_cast<double>(std::max<int64_t>(file_.size().value_or(0), 1));
}

}  // namespace sig
