#include "formats/audio/wav_header.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "formats/audio/bytes.h"
#include "formats/binary/records.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

constexpr int64_t kFourGibibytes = int64_t{1} << 32;
constexpr size_t kChunkHeadBytes = 8;  // An identifier and a size.
constexpr size_t kDs64Bytes = 28;
constexpr size_t kPlainFormatBytes = 16;
constexpr size_t kExtensibleFormatBytes = 40;
constexpr int64_t kMostListBytes = 1 << 17;

// The identifiers in a LIST chunk of the kind INFO, and the tags that they stand for.
constexpr std::array<std::pair<const char*, const char*>, 8> kInfoTags = {{
    {"INAM", "TITLE"},
    {"IART", "ARTIST"},
    {"IPRD", "ALBUM"},
    {"ITRK", "TRACKNUMBER"},
    {"ICRD", "DATE"},
    {"IGNR", "GENRE"},
    {"ICMT", "COMMENT"},
    {"ICOP", "COPYRIGHT"},
}};

// Fewer than `count` only at the end.
std::string read_wav_bytes(ByteSource& source, size_t count) {
  std::string text(count, '\0');
  text.resize(read_fully(source, std::as_writable_bytes(std::span(text))));
  return text;
}

int64_t riff_number(std::string_view bytes, bool is_big_endian) {
  uint64_t value = 0;
  for (size_t i = 0; i < bytes.size(); ++i)
    value = value << 8 | static_cast<uint8_t>(bytes[is_big_endian ? i : bytes.size() - 1 - i]);
  return static_cast<int64_t>(std::min<uint64_t>(value, INT64_MAX / 2));  // Sums of sizes must not overflow.
}

WavFormat parse_wav_format(std::string_view chunk, bool is_big_endian) {
  if (chunk.size() < kPlainFormatBytes)
    throw Error("the header is damaged: its format chunk has only {} bytes", chunk.size());
  const auto field = [&](size_t at, size_t size) {
    return riff_number(chunk.substr(at, size), is_big_endian);
  };
  auto tag = static_cast<uint16_t>(field(0, 2));
  const auto channels = static_cast<int>(field(2, 2));
  const auto rate = static_cast<uint32_t>(field(4, 4));
  const auto row_bytes = static_cast<int>(field(12, 2));
  const auto bits = static_cast<int>(field(14, 2));
  if (channels == 0 || rate == 0)
    throw Error("the header is damaged: it gives {} channels at {} Hz", channels, rate);
  uint32_t speakers = 0;
  if (tag == kWavExtensible && chunk.size() >= kExtensibleFormatBytes) {
    speakers = static_cast<uint32_t>(field(20, 4));
    // The tag starts a GUID. In RIFX, some programs swap two of its bytes and some four.
    tag = static_cast<uint16_t>(field(24, 2) | field(26, 2));
  }
  // In the extensible form, `bits` may count only the top bits that are used, and not all that are stored.
  const bool has_spare_bytes = field(0, 2) == kWavExtensible && row_bytes / channels * 8 > bits;
  const int bytes = has_spare_bytes ? row_bytes / channels : (bits + 7) / 8;
  const WavFormat format = {WavSamples(tag, bytes, is_big_endian), channels, rate, speakers};
  // The field has 16 bits, so it wraps for very wide rows.
  if (format.row_bytes() % 65536 != row_bytes) {
    throw Error("the header is damaged: it gives {} channels of {} bits, but rows of {} bytes", channels,
                bits, row_bytes);
  }
  return format;
}

void parse_wav_tags(std::string_view list, bool is_big_endian, AudioTags& tags) {
  if (!list.starts_with("INFO")) return;
  for (size_t at = 4; at + kChunkHeadBytes <= list.size();) {
    const auto size = static_cast<size_t>(riff_number(list.substr(at + 4, 4), is_big_endian));
    for (const auto& [id, name] : kInfoTags) {
      if (list.substr(at, 4) == id) add_audio_tag(tags, name, list.substr(at + kChunkHeadBytes, size));
    }
    at += kChunkHeadBytes + size + size % 2;
  }
}

// Looks through the first chunks after the samples of a file. check_wav_trailer tells of any damage there.
void read_late_wav_tags(ByteSource& source, WavHeader& header) {
  source.seek(header.size + header.data_bytes.value());
  const std::string trailer = read_wav_bytes(source, kMostListBytes);
  source.seek(header.size);
  for (std::string_view rest = trailer; rest.size() > kChunkHeadBytes;) {
    if (rest.front() == '\0') rest.remove_prefix(1);  // A pad byte.
    const auto size = static_cast<size_t>(riff_number(rest.substr(4, 4), header.is_big_endian));
    if (rest.starts_with("LIST"))
      parse_wav_tags(rest.substr(kChunkHeadBytes, size), header.is_big_endian, header.tags);
    rest.remove_prefix(std::min(kChunkHeadBytes + size, rest.size()));
  }
}

// A program that writes to a pipe, or is killed, leaves a size of about 2 or 4 GiB, if not 0.
bool is_placeholder_size(int64_t bytes) {
  const auto is_near = [&](int64_t limit) { return bytes > limit - 0x20000 && bytes <= limit; };
  return is_near(kFourGibibytes / 2) || is_near(kFourGibibytes);
}

// The true size of the samples. `claimed` is the header's size, and `held` is the bytes after the header, if
// known.
std::optional<int64_t> true_data_bytes(const WavHeader& header, int64_t claimed, bool is_rf64,
                                       std::optional<int64_t> held) {
  // A size is no placeholder if the header counts chunks after the samples, or if the file ends with them.
  const int64_t padded = claimed + claimed % 2;
  const int64_t after = header.file_bytes - header.size - padded;
  const bool has_trailer = after >= 7 && header.file_bytes - 8 != UINT32_MAX;
  if (claimed == 0 || (is_placeholder_size(claimed) && !has_trailer && held != padded)) return std::nullopt;
  if (!held) return claimed;
  if (claimed > *held) {
    throw Error("the file is cut off: its header claims {} bytes of samples, and it holds {}", claimed,
                *held);
  }
  // Programs without RF64 support write on past 4 GiB, and let the 32-bit size wrap.
  return is_rf64 ? claimed : claimed + (*held - claimed) / kFourGibibytes * kFourGibibytes;
}

// Replaces the size of the samples that the header claims with the true one, and looks for tags after them.
void settle_wav_header(WavHeader& header, bool is_rf64, ByteSource& source) {
  const auto total = source.is_live() ? std::nullopt : source.size();
  const auto held = total ? std::optional(*total - header.size) : std::nullopt;
  header.data_bytes = true_data_bytes(header, header.data_bytes.value(), is_rf64, held);
  if (held && header.data_bytes && header.tags.empty()) read_late_wav_tags(source, header);
}

// Whether `bytes`, which start the last `left` bytes of a file, start a chunk or a tag.
bool starts_chunk_or_tag(std::string_view bytes, int64_t left, bool is_big_endian) {
  if (bytes.starts_with("TAG") || bytes.starts_with("ID3") || bytes.starts_with("APETAGEX")) return true;
  if (bytes.size() < kChunkHeadBytes || bytes.starts_with("RIFF")) return false;
  return std::ranges::all_of(bytes.substr(0, 4), [](char c) { return c >= ' ' && c <= '~'; }) &&
         (bytes.starts_with("LIST") || riff_number(bytes.substr(4, 4), is_big_endian) <= left);
}

std::string riff_field(uint64_t value, size_t size) {
  std::string bytes;
  for (; size > 0; --size, value >>= 8) bytes += static_cast<char>(value & 0xFF);
  return bytes;
}

std::string riff_chunk(const std::string& id, const std::string& content) {
  return id + riff_field(content.size(), 4) + content;
}

// The plain form, which every program reads, has no place for the speakers of more than two channels.
std::string wav_format_chunk(const AudioLayout& layout, int rate) {
  const uint16_t tag = is_float(layout.scalar) ? kWavFloats : kWavIntegers;
  const bool is_extensible = layout.channels > 2;
  const int64_t row_bytes = layout.channels * layout.bits / 8;
  std::string content = riff_field(is_extensible ? kWavExtensible : tag, 2) + riff_field(layout.channels, 2) +
                        riff_field(rate, 4) + riff_field(rate * row_bytes, 4) + riff_field(row_bytes, 2) +
                        riff_field(layout.bits, 2);
  if (is_extensible) {
    const std::string rest_of_guid("\x00\x00\x10\x00\x80\x00\x00\xAA\x00\x38\x9B\x71", 12);
    content += riff_field(22, 2) + riff_field(layout.bits, 2) + riff_field(layout.speakers, 4) +
               riff_field(tag, 4) + rest_of_guid;
  } else if (tag != kWavIntegers) {
    content += riff_field(0, 2);
  }
  return riff_chunk("fmt ", content);
}

std::string wav_tags_chunk(const AudioTags& tags) {
  std::string items;
  for (const auto& [id, name] : kInfoTags) {
    const auto tag = tags.find(name);
    // The text ends in a zero, and is padded to an even size.
    if (tag != tags.end())
      items += riff_chunk(id, tag->second + std::string(2 - tag->second.size() % 2, '\0'));
  }
  return items.empty() ? "" : riff_chunk("LIST", "INFO" + items);
}

}  // namespace

WavHeader read_wav_header(ByteSource& source) {
  const std::string start = read_wav_bytes(source, 12);
  const bool is_big_endian = start.starts_with("RIFX");
  const bool is_rf64 = start.starts_with("RF64") || start.starts_with("BW64");
  if (!(start.starts_with("RIFF") || is_big_endian || is_rf64) ||
      (start.size() == 12 && !start.ends_with("WAVE")))
    throw Error("this is not a WAV file; `input-format` names another format");

  const auto number = [&](std::string_view bytes, size_t at, size_t size) {
    return riff_number(bytes.substr(at, size), is_big_endian);
  };
  std::optional<WavFormat> format;
  std::string ds64;
  AudioTags tags;
  for (int64_t position = std::ssize(start);;) {
    const std::string head = read_wav_bytes(source, kChunkHeadBytes);
    if (head.size() < kChunkHeadBytes)
      throw Error("the file is cut off or damaged: it has no chunk of samples");
    position += kChunkHeadBytes;
    const int64_t size = number(head, 4, 4);
    if (head.starts_with("data")) {
      if (!format) throw Error("the header is damaged: no format chunk comes before the samples");
      WavHeader header = {*format, is_big_endian, position, size, number(start, 4, 4) + 8, tags};
      if (is_rf64 && ds64.size() >= 16) {
        header.file_bytes = number(ds64, 0, 8) + 8;
        header.data_bytes = number(ds64, 8, 8);
      }
      settle_wav_header(header, is_rf64, source);
      return header;
    }
    const std::string content = read_wav_bytes(source, std::min<int64_t>(size, kMostListBytes));
    const int64_t rest = size + size % 2 - std::ssize(content);
    if (skip_bytes(source, rest) < rest)
      throw Error(at(fmt::format("byte {}", position)),
                  "the file is cut off or damaged: it ends within a chunk of {} bytes", size);
    position += size + size % 2;
    if (head.starts_with("fmt ")) format = parse_wav_format(content, is_big_endian);
    if (head.starts_with("ds64")) ds64 = content;
    if (head.starts_with("LIST")) parse_wav_tags(content, is_big_endian, tags);
  }
}

bool is_wav_trailer(const WavHeader& header, const Bytes& bytes) {
  const std::string_view text(bytes.as<const char>().data(), bytes.size);
  const int64_t left = header.file_bytes - header.size;
  return left > 0 && !is_placeholder_size(left) && starts_chunk_or_tag(text, left, header.is_big_endian);
}

void check_wav_trailer(const WavHeader& header, ByteSource& source, Reporter& reporter) {
  const std::string start = read_wav_bytes(source, 4096);
  const int64_t left = std::ssize(start) + skip_bytes(source, INT64_MAX);
  const int64_t data_bytes = header.data_bytes.value();
  if (left < static_cast<int64_t>(kChunkHeadBytes)) return;
  if (left == std::ssize(start) && start.find_first_not_of('\0') == std::string::npos) return;  // Padding.
  // Some programs leave out the pad byte after samples of an odd size.
  for (int64_t pad = 0; pad <= data_bytes % 2; ++pad) {
    if (starts_chunk_or_tag(std::string_view(start).substr(pad), left, header.is_big_endian)) return;
  }
  const std::string text = fmt::format("the header gives {} rows, but {} more bytes follow them",
                                       data_bytes / header.format.row_bytes(), left);
  if (left >= kFourGibibytes) throw Error("{}; the size has wrapped at 4 GiB, so read this as a file", text);
  if (header.file_bytes == header.size + data_bytes + left) throw Error("the file is damaged: {}", text);
  reporter.warn(Code::left_out,
                "{}, which are not read; the file may be unfinished, or hold several recordings", text);
}

Bytes make_wav_header(const AudioLayout& layout, int rate, int64_t data_bytes, bool is_padded) {
  const int64_t rows = data_bytes / (layout.channels * layout.bits / 8);
  std::string chunks = wav_format_chunk(layout, rate);
  if (is_float(layout.scalar))
    chunks += riff_chunk("fact", riff_field(std::min<int64_t>(rows, UINT32_MAX), 4));
  chunks += wav_tags_chunk(layout.tags);
  const int64_t riff_bytes = static_cast<int64_t>(4 + 2 * kChunkHeadBytes + kDs64Bytes + chunks.size()) +
                             data_bytes + (is_padded ? 1 : 0);
  if (riff_bytes < UINT32_MAX) {
    return text_as_bytes("RIFF" + riff_field(riff_bytes, 4) + "WAVE" +
                         riff_chunk("JUNK", std::string(kDs64Bytes, '\0')) + chunks + "data" +
                         riff_field(data_bytes, 4));
  }
  const std::string unknown = riff_field(UINT32_MAX, 4);
  const std::string sizes =
      riff_field(riff_bytes, 8) + riff_field(data_bytes, 8) + riff_field(rows, 8) + riff_field(0, 4);
  return text_as_bytes("RF64" + unknown + "WAVE" + riff_chunk("ds64", sizes) + chunks + "data" + unknown);
}

}  // namespace sig
