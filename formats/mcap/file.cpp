#include "formats/mcap/file.h"

#include <zlib.h>

#include <algorithm>
#include <utility>

#include "formats/binary/records.h"
#include "formats/mcap/records.h"

namespace sig::mcap {
namespace {

constexpr uint64_t kLargestRecord = 1 << 30;

bool belongs_in_chunks(Opcode opcode) { return opcode >= Opcode::schema && opcode <= Opcode::message; }

}  // namespace

File::File(ByteSource& source)
    : source_(source), size_(source.is_live() ? std::nullopt : source.size()), buffer_(32 << 10) {
  if (size_ && *size_ >= 2 * std::ssize(kMagic)) {
    seek(*size_ - std::ssize(kMagic));
    tail_ = peek(kMagic.size());
    seek(0);
  }
  const std::string_view start = peek(kMagic.size());
  if (start.starts_with("#ROSBAG") || start.starts_with("SQLite f"))
    throw Error("this is a bag in another format than MCAP; rosbags-convert can make MCAP of it");
  if (!start.starts_with(kMagic)) throw Error("this is no MCAP file: it does not start like one");
  skip(kMagic.size());
}

size_t File::read(char* into, size_t count) {
  const std::string_view got(into, read_fully(source_, std::as_writable_bytes(std::span(into, count))));
  if (!size_) {
    tail_ += got.substr(got.size() - std::min(got.size(), kMagic.size()));
    tail_.erase(0, tail_.size() - std::min(tail_.size(), kMagic.size()));
  }
  return got.size();
}

void File::seek(int64_t position) {
  source_.seek(position_ = position);
  buffered_ = {};
}

std::string_view File::peek(size_t count) {
  if (const size_t held = buffered_.size(); held < count) {
    if (held > 0) std::memmove(buffer_.data(), buffered_.data(), held);
    buffered_ = {buffer_.data(), held + read(buffer_.data() + held, buffer_.size() - held)};
  }
  return buffered_;
}

Bytes File::take(uint64_t count) {
  if (size_) count = std::min<uint64_t>(count, std::max<int64_t>(*size_ - position_, 0));
  if (count > kLargestRecord)
    throw Error(at_byte(position_), "a record claims {} bytes, and the limit is 1 GiB", count);
  const Bytes bytes = allocate_bytes(count);
  const size_t held = buffered_.copy(bytes.as<char>().data(), count);
  buffered_.remove_prefix(held);
  const size_t filled = held + read(bytes.as<char>().data() + held, count - held);
  position_ += static_cast<int64_t>(filled);
  return bytes.slice(0, filled);
}

bool File::skip(uint64_t count) {
  if (size_ && count > buffered_.size()) {
    if (std::cmp_greater(count, *size_ - position_)) return false;
    seek(position_ + static_cast<int64_t>(count));
    return true;
  }
  while (count > 0 && !peek(1).empty()) {
    const size_t part = std::min<uint64_t>(count, buffered_.size());
    buffered_.remove_prefix(part);
    position_ += static_cast<int64_t>(part);
    count -= part;
  }
  return count == 0;
}

// Reads a pipe to its end.
bool File::has_footer() {
  if (!size_) skip(UINT64_MAX);
  return tail_ == kMagic && size_.value_or(position_) > std::ssize(kMagic);
}

Bytes File::read_summary() {
  constexpr int64_t kFooterBytes = kRecordHeaderBytes + 20;
  constexpr int64_t kLargestSummary = 256 << 20;
  if (!size_ || !has_footer() || *size_ < 2 * std::ssize(kMagic) + kFooterBytes) return {};
  const int64_t footer_at = *size_ - std::ssize(kMagic) - kFooterBytes;
  seek(footer_at + static_cast<int64_t>(kRecordHeaderBytes));
  RecordFields footer{peek(kFooterBytes)};
  const auto start = footer.number<int64_t>();
  footer.number<uint64_t>();
  const auto crc = footer.number<uint32_t>();
  if (start <= 0 || start >= footer_at || footer_at - start > kLargestSummary) return {};
  seek(start);
  const Bytes checked = take(footer_at + kFooterBytes - sizeof crc - start);
  if (crc != 0 && crc32_z(0, checked.as<const Bytef>().data(), checked.size) != crc) return {};
  return checked.slice(0, std::min<size_t>(checked.size, footer_at - start));
}

void File::rewind(std::vector<int64_t> skipped_chunks) {
  skipped_chunks_ = std::move(skipped_chunks);
  std::ranges::sort(skipped_chunks_);
  seek(std::ssize(kMagic));
  has_ended_ = false;
  cut_at_.reset();
}

// The record at `position` is incomplete, which is no fault in a file that was cut off.
void File::end_early(int64_t position) {
  if (has_footer())
    throw Error(at_byte(position), "a record has a wrong type or length, so the file is damaged");
  has_ended_ = true;
  cut_at_ = position;
}

Chunk File::take_chunk(uint64_t length) {
  constexpr size_t kLongestHeader = 128;
  Chunk chunk{position_, {}};
  skip(kRecordHeaderBytes);
  const std::string_view header = peek(kLongestHeader).substr(0, std::min<uint64_t>(length, kLongestHeader));
  RecordFields fields{header};
  uint64_t packed = 0;
  try {
    fields.bytes(2 * sizeof(uint64_t));  // The times of its first and last message.
    chunk.size = fields.number<uint64_t>();
    chunk.crc = fields.number<uint32_t>();
    chunk.compression = fields.sized();
    packed = fields.number<uint64_t>();
  } catch (const Error&) {
    end_early(chunk.position);
    return {chunk.position, {}};
  }
  const size_t header_size = header.size() - fields.rest.size();
  const uint64_t rest = length - header_size;
  skip(header_size);
  const bool overruns = size_ && std::cmp_greater(rest, *size_ - position_);
  if (overruns) end_early(chunk.position);
  if (packed > rest && !overruns)
    throw Error(at_byte(chunk.position), "a chunk is damaged: its data is longer than the chunk");
  chunk.bytes = take(std::min(packed, rest));
  chunk.is_cut = overruns || chunk.bytes.size < packed || !skip(rest - packed);
  if (chunk.is_cut) end_early(chunk.position);
  return chunk;
}

// Takes all such records that are buffered, or else the one that is too long for that.
Chunk File::take_loose_records(uint64_t first_length) {
  uint64_t count = 0;
  std::string_view rest = buffered_;
  for (auto record = take_record(rest); record && belongs_in_chunks(record->opcode);
       record = take_record(rest))
    count = buffered_.size() - rest.size();
  if (count == 0) count = kRecordHeaderBytes + std::min<uint64_t>(first_length, INT64_MAX);
  const int64_t start = position_;
  const bool overruns = size_ && std::cmp_greater(count, *size_ - start);
  const Bytes bytes = overruns ? Bytes() : take(count);
  if (bytes.size < count) end_early(start);
  return {.position = start, .bytes = bytes, .size = count, .is_cut = bytes.size < count};
}

std::optional<Chunk> File::next() {
  while (!has_ended_) {
    const int64_t start = position_;
    const std::string_view header = peek(kRecordHeaderBytes);
    const Opcode opcode =
        header.size() < kRecordHeaderBytes ? Opcode::invalid : static_cast<Opcode>(header[0]);
    const uint64_t length = opcode == Opcode::invalid ? 0 : load<uint64_t>(header.data() + 1);
    if (belongs_in_chunks(opcode)) return take_loose_records(length);
    if (opcode == Opcode::chunk && !std::ranges::binary_search(skipped_chunks_, start))
      return take_chunk(length);
    if ((opcode == Opcode::data_end && length == sizeof(uint32_t)) ||
        (opcode == Opcode::footer && length == 20)) {
      has_ended_ = true;
      if (!has_footer()) cut_at_ = start;
    } else if (opcode == Opcode::invalid || !skip(kRecordHeaderBytes) || !skip(length)) {
      end_early(start);
    }
  }
  return std::nullopt;
}

}  // namespace sig::mcap
