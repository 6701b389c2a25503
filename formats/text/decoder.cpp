#include "formats/text/decoder.h"

#include <glib.h>
#include <uchardet.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <utility>

#include "formats/text/chars.h"
#include "formats/text/text_scan.h"
#include "kernels/base/error.h"

namespace sig::csv {
namespace {

using namespace std::string_view_literals;
using Converter = std::unique_ptr<std::remove_pointer_t<GIConv>, decltype(&g_iconv_close)>;

struct WideEncoding {
  const char* name;
  std::string_view bom;
  std::string_view line_feed;
};

constexpr auto kWideEncodings = std::to_array<WideEncoding>({{"UTF-32LE", "\xFF\xFE\0\0"sv, "\n\0\0\0"sv},
                                                             {"UTF-32BE", "\0\0\xFE\xFF"sv, "\0\0\0\n"sv},
                                                             {"UTF-16LE", "\xFF\xFE", "\n\0"sv},
                                                             {"UTF-16BE", "\xFE\xFF", "\0\n"sv}});

// Null if iconv does not know the encoding.
Converter open_converter(const std::string& encoding) {
  GIConv converter = g_iconv_open("UTF-8", encoding.c_str());
  return {reinterpret_cast<intptr_t>(converter) == -1 ? nullptr : converter, g_iconv_close};
}

// Returns false if a code unit was invalid, and became U+FFFD.
bool append_decoded(std::string& text, std::string_view bytes, const std::string& encoding, size_t unit) {
  const Converter converter = open_converter(encoding);
  std::array<char, 16384> buffer;              // NOLINT(*-member-init): written before it is read
  char* in = const_cast<char*>(bytes.data());  // NOLINT(*-const-cast): only read
  bool is_valid = true;
  for (gsize left = bytes.size(); left > 0;) {
    char* out = buffer.data();
    gsize room = buffer.size();
    const bool failed = g_iconv(converter.get(), &in, &left, &out, &room) == gsize(-1) && errno != E2BIG;
    text.append(buffer.data(), out);
    if (!failed) continue;
    text += "\uFFFD";
    is_valid = false;
    in += std::min(unit, left);
    left -= std::min(unit, left);
  }
  return is_valid;
}

bool is_utf8(std::string_view bytes) {
  if (is_ascii(bytes)) return true;
  // GLib stops at NUL, which is padding here.
  for (const char* stop = nullptr; g_utf8_validate_len(bytes.data(), bytes.size(), &stop) == FALSE;) {
    if (*stop != '\0') return false;
    bytes.remove_prefix(stop + 1 - bytes.data());
  }
  return true;
}

bool is_high(char c) { return (c & 0x80) != 0; }

std::string_view line_feed_of(const std::string& encoding) {
  for (const WideEncoding& wide : kWideEncodings) {
    if (std::string text; append_decoded(text, wide.line_feed, encoding, 1) && text == "\n")
      return wide.line_feed;
  }
  return "\n";
}

// Whether the input starts with `pattern`, in which LF matches any byte but NUL. Peeks one byte at a time, so
// that a live line as short as "7\n" does not wait for the next line.
bool starts_with_bytes(const Decoder::Peek& peek, std::string_view pattern) {
  size_t size = 0;
  return std::ranges::all_of(pattern, [&](char wanted) {
    const std::string_view start = peek(++size);
    return start.size() == size && (wanted == '\n' ? start.back() != '\0' : start.back() == wanted);
  });
}

// Detects UTF-16 or UTF-32 by a BOM, or by the NULs in the first two characters. Line noise can look like
// either, so with `may_be_noise` those two characters must also be ASCII.
const WideEncoding* find_wide_encoding(const Decoder::Peek& peek, bool may_be_noise) {
  for (const WideEncoding& wide : kWideEncodings) {
    std::string pattern(starts_with_bytes(peek, wide.bom) ? wide.bom : "");
    const size_t bom_size = pattern.size();
    if (bom_size == 0 || may_be_noise) pattern.append(wide.line_feed).append(wide.line_feed);
    if (starts_with_bytes(peek, pattern) &&
        (!may_be_noise || is_ascii(peek(pattern.size()).substr(bom_size))))
      return &wide;
  }
  return nullptr;
}

std::string guess_encoding(std::string_view bytes) {
  // uchardet needs whole words of another script. A few signs such as ° and µ mislead it.
  if (std::ranges::search_n(bytes, 4, true, {}, is_high).empty()) return "WINDOWS-1252";
  const std::unique_ptr<uchardet, decltype(&uchardet_delete)> detector(uchardet_new(), uchardet_delete);
  uchardet_handle_data(detector.get(), bytes.data(), bytes.size());
  uchardet_data_end(detector.get());
  const std::string name = uchardet_get_charset(detector.get());
  // Noise can look like Unicode, or like an encoding that iconv lacks.
  return name.empty() || name.starts_with("UTF") || !open_converter(name) ? "WINDOWS-1252" : name;
}

}  // namespace

void check_encoding(const std::string& name) {
  if (!open_converter(name))
    throw UsageError("`encoding` '{}' is not known; 'iconv -l' lists the names", name);
}

Decoder::Decoder(std::string named, const ByteSource& source, const Peek& peek)
    : encoding_(std::move(named)) {
  if (starts_with_bytes(peek, "\xEF\xBB\xBF")) bom_size_ = 3;
  if (!encoding_.empty()) line_feed_ = line_feed_of(encoding_);
  // "utf-16" leaves the byte order to the file. UTF-16 and UTF-32 are not guessed for devices or datagrams.
  const bool may_be_wide = encoding_.empty() ? source.link() == Link::stream : unit() > 1;
  const bool states_order = lower_case(encoding_).ends_with("le") || lower_case(encoding_).ends_with("be");
  const bool may_be_noise = encoding_.empty() && source.is_live();
  if (const WideEncoding* wide = may_be_wide ? find_wide_encoding(peek, may_be_noise) : nullptr;
      wide != nullptr && (!states_order || starts_with_bytes(peek, wide->bom))) {
    encoding_ = wide->name;
    line_feed_ = wide->line_feed;
    bom_size_ = starts_with_bytes(peek, wide->bom) ? unit() : 0;
  }
  is_stated_ = !encoding_.empty();
}

char Decoder::ascii_of(std::string_view bytes) const {
  if (unit() == 1) return bytes[0];
  const bool is_narrow = std::ranges::count(bytes.substr(0, unit()), '\0') + 1 == std::ssize(line_feed_);
  return is_narrow ? bytes[line_feed_.find('\n')] : '\0';
}

std::optional<std::string> Decoder::decode(std::string_view lines, int64_t first_line, Notices& notices) {
  if (!is_stated_ && is_utf8(lines)) return std::nullopt;
  if (encoding_.empty()) encoding_ = guess_encoding(lines);
  std::string text;
  bool is_valid = true;
  while (!lines.empty()) {
    // A guess applies line by line, so that noise in one line does not change how the others are read.
    const size_t end = is_stated_ ? lines.size() : std::ranges::find_if(lines, is_line_end) - lines.begin();
    const std::string_view part = lines.substr(0, end + 1);
    lines.remove_prefix(part.size());
    if (!is_stated_ && is_utf8(part)) {
      text += part;
    } else if (!append_decoded(text, part, encoding_, unit())) {
      is_valid = false;
    }
  }
  if (!is_valid && !std::exchange(has_warned_, true)) {
    const int64_t line = first_line + count_lines(std::string_view(text).substr(0, text.find("\uFFFD")));
    notices.add(Notices::bad_encoding, line, [&] {
      return Message("some bytes are not {} text, and were replaced; `encoding` names another", encoding_);
    });
  }
  return text;
}

}  // namespace sig::csv
