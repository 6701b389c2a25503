#include "formats/csv/encoding.h"

#include <glib.h>
#include <uchardet.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include "formats/csv/cells.h"
#include "kernels/base/error.h"

namespace sig::csv {
namespace {

using namespace std::string_view_literals;
using Converter = std::unique_ptr<std::remove_pointer_t<GIConv>, decltype(&g_iconv_close)>;

Converter try_converter(const std::string& encoding) {
  GIConv converter = g_iconv_open("UTF-8", encoding.c_str());
  return {reinterpret_cast<intptr_t>(converter) == -1 ? nullptr : converter, g_iconv_close};
}

Converter open_converter(const std::string& encoding) {
  Converter converter = try_converter(encoding);
  if (!converter) throw UsageError("--encoding '{}' is not known; 'iconv -l' lists the names", encoding);
  return converter;
}

bool is_high(char c) { return (c & 0x80) != 0; }

}  // namespace

void check_encoding(const std::string& name) { open_converter(name); }

Encoding find_encoding(std::string_view start, const std::string& named) {
  if (start.starts_with("\xEF\xBB\xBF")) return {named, 1, false, 3};
  if (start.starts_with("\xFF\xFE\0\0"sv)) return {"UTF-32LE", 4, false, 4};
  if (start.starts_with("\0\0\xFE\xFF"sv)) return {"UTF-32BE", 4, true, 4};
  if (start.starts_with("\xFF\xFE")) return {"UTF-16LE", 2, false, 2};
  if (start.starts_with("\xFE\xFF")) return {"UTF-16BE", 2, true, 2};
  const std::string name = lower_case(named);
  const auto zero = [&](size_t at) { return at < start.size() && start[at] == '\0'; };
  const bool big = name.ends_with("be") || (!name.ends_with("le") && zero(0));
  if (name.starts_with("utf-32") || name.starts_with("utf32")) return {big ? "UTF-32BE" : "UTF-32LE", 4, big};
  const bool alternate_zeros = zero(0) == zero(2) && zero(1) == zero(3) && zero(0) != zero(1);
  if (name.starts_with("utf-16") || name.starts_with("utf16") || name.starts_with("ucs-2") ||
      (name.empty() && alternate_zeros)) {
    return {big ? "UTF-16BE" : "UTF-16LE", 2, big};
  }
  return {named};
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

std::string guess_legacy_encoding(std::string_view bytes) {
  // A few signs such as ° and µ are too little for uchardet to go by. Whole words of another script are not.
  const auto word = std::ranges::search_n(bytes, 4, true, {}, is_high);
  if (word.empty()) return "WINDOWS-1252";
  const std::unique_ptr<uchardet, decltype(&uchardet_delete)> detector(uchardet_new(), uchardet_delete);
  uchardet_handle_data(detector.get(), bytes.data(), bytes.size());
  uchardet_data_end(detector.get());
  const std::string name = uchardet_get_charset(detector.get());
  // Noise can look like an encoding that iconv lacks.
  return name.empty() || name.starts_with("UTF") || !try_converter(name) ? "WINDOWS-1252" : name;
}

bool append_decoded(std::string& text, std::string_view bytes, const std::string& encoding, size_t unit) {
  const Converter converter = open_converter(encoding);
  std::array<char, 16384>
      buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init): written before it is read
  char* in = const_cast<char*>(bytes.data());  // NOLINT(cppcoreguidelines-pro-type-const-cast): only read
  bool exact = true;
  for (gsize left = bytes.size(); left > 0;) {
    char* out = buffer.data();
    gsize room = buffer.size();
    const bool failed = g_iconv(converter.get(), &in, &left, &out, &room) == gsize(-1) && errno != E2BIG;
    text.append(buffer.data(), out);
    if (failed) {
      text += "\uFFFD";
      exact = false;
      in += std::min(unit, left);
      left -= std::min(unit, left);
    }
  }
  return exact;
}

}  // namespace sig::csv
