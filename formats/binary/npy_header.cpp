#include "formats/binary/npy_header.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <set>

#include "formats/binary/records.h"
#include "kernels/arrays/array.h"
#include "kernels/base/error.h"

namespace sig {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
// Only a structured dtype makes a header of more than a line.
constexpr size_t kLongestHeader = 1 << 20;

// Reads the Python literal {'descr': '<f4', 'fortran_order': False, 'shape': (5, 3), }.
class Dictionary {
 public:
  explicit Dictionary(std::string_view text) : rest_(text) {}

  NpyHeader read() {
    NpyHeader header;
    std::set<std::string> keys;
    expect("{");
    while (!skip("}")) {
      const std::string key = text();
      keys.insert(key);
      expect(":");
      read_value(key, header);
      if (!skip(",") && !is_next("}")) damaged("',' or '}'");
    }
    if (keys.size() < 3) throw Error("the npy header is damaged: it lacks descr, fortran_order or shape");
    return header;
  }

 private:
  void read_value(const std::string& key, NpyHeader& header) {
    if (key == "descr") {
      if (is_next("[") || is_next("(")) {
        throw Error(
            "the array has a structured dtype; save it as a plain array, with "
            "numpy.lib.recfunctions.structured_to_unstructured");
      }
      header.dtype = text();
    } else if (key == "fortran_order") {
      header.fortran_order = skip("True");
      if (!header.fortran_order && !skip("False")) damaged("True or False");
    } else if (key == "shape") {
      header.shape = lengths();
    } else {
      throw Error("the npy header is damaged: '{:.40}' is no known key", key);
    }
  }

  std::string text() {
    if (!is_next("'") && !is_next("\"")) damaged("a quote");
    const size_t end = rest_.find(rest_[0], 1);
    if (end == std::string_view::npos) damaged("a closing quote");
    std::string content(rest_.substr(1, end - 1));
    rest_.remove_prefix(end + 1);
    // Error messages quote this text, so it must be printable.
    std::ranges::replace_if(
        content, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
    return content;
  }

  std::vector<int64_t> lengths() {
    std::vector<int64_t> shape;
    expect("(");
    while (!skip(")")) {
      int64_t length = -1;
      const auto* end = std::from_chars(rest_.data(), rest_.data() + rest_.size(), length).ptr;
      if (length < 0) damaged("a length from 0 to 2^63 - 1");
      rest_.remove_prefix(end - rest_.data());
      shape.push_back(length);
      skip("L");  // Python 2 marks long integers.
      if (!skip(",") && !is_next(")")) damaged("',' or ')'");
    }
    return shape;
  }

  bool is_next(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.starts_with(token);
  }
  bool skip(std::string_view token) {
    const bool found = is_next(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }
  void expect(std::string_view token) {
    if (!skip(token)) damaged(fmt::format("'{}'", token));
  }
  [[noreturn]] static void damaged(std::string_view wanted) {
    throw Error("the npy header is damaged: {} is missing", wanted);
  }

  std::string_view rest_;
};

std::string read_text(ByteSource& source, size_t size) {
  std::string text(size, '\0');
  text.resize(read_fully(source, std::as_writable_bytes(std::span(text))));
  return text;
}

std::string read_header_part(ByteSource& source, size_t size) {
  std::string text = read_text(source, size);
  if (text.size() < size) throw Error("the file is cut off within its npy header");
  return text;
}

void read_magic(ByteSource& source) {
  const std::string magic = read_text(source, kMagic.size());
  if (magic.empty()) throw Error("the file is empty");
  if (magic.starts_with("PK"))
    throw Error("this is a zip archive, such as .npz; unzip it to get its npy files");
  if (magic != kMagic) throw Error("this is not an npy file: it does not start with \\x93NUMPY");
}

}  // namespace

NpyHeader read_npy_header(ByteSource& source) {
  read_magic(source);
  const auto version = static_cast<uint8_t>(read_header_part(source, 2)[0]);
  if (version < 1 || version > 3) throw Error("npy version {} is unknown; 1 to 3 can be read", version);

  const std::string length_bytes = read_header_part(source, version == 1 ? 2 : 4);
  size_t length = 0;
  for (size_t i = 0; i < length_bytes.size(); ++i)
    length |= size_t{static_cast<uint8_t>(length_bytes[i])} << (8 * i);
  if (length > kLongestHeader) throw Error("the npy header claims {} bytes, past the limit of 1 MiB", length);

  NpyHeader header = Dictionary(read_header_part(source, length)).read();
  header.size = static_cast<int64_t>(kMagic.size() + 2 + length_bytes.size() + length);
  return header;
}

Bytes make_npy_header(const std::string& dtype, const std::vector<int64_t>& shape, bool is_fortran) {
  // A length takes at most 21 characters, and the format wants the cells aligned to 64 bytes.
  const size_t size = 128 + (shape.size() > 2 ? shape.size() / 3 * 64 : 0);
  const size_t length = size - kMagic.size() - 4;
  std::string text(kMagic);
  text += {1, 0, static_cast<char>(length & 0xFF), static_cast<char>(length >> 8)};
  text += fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", dtype,
                      is_fortran ? "True" : "False", describe(shape));
  text.resize(size, ' ');
  text.back() = '\n';
  Bytes bytes = allocate_bytes(size);
  std::memcpy(bytes.data, text.data(), size);
  return bytes;
}

}  // namespace sig
