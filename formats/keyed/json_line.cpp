// JSON libraries refuse the NaN and Infinity that Python writes, and would not pass on a number's own digits,
// which exact times need.

#include <glib.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "formats/keyed/pairs.h"
#include "formats/text/chars.h"

namespace sig::csv {
namespace {

// Each level adds to the key, so this bounds the depth too.
constexpr size_t kLongestKey = 1024;

// Each method returns false at a fault. The line end stops every loop.
class JsonScanner {
 public:
  JsonScanner(std::string_view line, Pairs& pairs) : line_(line), at_(line.data()), pairs_(pairs) {}

  std::optional<Message> scan() {
    if (*at_ != '{' && *at_ != '[') return Message("is not a JSON object: {}", shown(line_));
    const bool is_valid = read_container(true);
    if (is_valid) take(',');  // As in an array that has an object on each line.
    const auto offset = static_cast<size_t>(at_ - line_.data());
    if (is_valid && offset >= line_.size()) return std::nullopt;
    if (is_too_large_)
      return Message("has over a million values, or a key of over {} bytes with its parents", kLongestKey);
    if (offset >= line_.size()) return Message("ends within a JSON value; each line must hold a whole one");
    return Message("is not valid JSON from byte {} on: {}", offset + 1, shown(line_.substr(offset)));
  }

 private:
  // Padding may lie between the line and its line end.
  [[nodiscard]] std::string_view rest() const {
    return line_.substr(std::min<size_t>(at_ - line_.data(), line_.size()));
  }
  void skip_spaces() {
    while (*at_ == ' ' || *at_ == '\t') ++at_;
  }
  bool take(char c) {
    if (*at_ != c) return false;
    ++at_;
    skip_spaces();
    return true;
  }
  bool take_word(std::string_view word) {
    if (!rest().starts_with(word)) return false;
    at_ += word.size();
    return true;
  }
  bool take_digits() {
    const char* const start = at_;
    while (is_digit(*at_)) ++at_;
    return at_ != start;
  }

  bool extend_key(std::string_view part) {
    is_too_large_ = key_size_ + part.size() > kLongestKey || pairs_.is_full();
    if (!is_too_large_) key_size_ += part.copy(key_.data() + key_size_, part.size());
    return !is_too_large_;
  }

  bool read_container(bool is_root) {
    const bool is_object = *at_ == '{';
    const char close = is_object ? '}' : ']';
    take(*at_);
    if (take(close)) return true;
    if (!is_root && !extend_key(".")) return false;
    const size_t parent_size = key_size_;
    for (size_t index = 0; index == 0 || take(','); ++index) {
      key_size_ = parent_size;
      std::string_view name;
      if (is_object ? !read_string(name) || !take(':') || !extend_key(name)
                    : !extend_key(std::to_string(index)))
        return false;
      if (!read_value()) return false;
      skip_spaces();
    }
    return take(close);
  }

  bool read_value() {
    using Kind = Pairs::Kind;
    const auto add = [this](std::string_view value, Kind kind) {
      pairs_.add({key_.data(), key_size_}, value, kind);
      return true;
    };
    const char* const start = at_;
    if (*at_ == '{' || *at_ == '[') return read_container(false);
    if (std::string_view text; *at_ == '"') return read_string(text) && add(text, Kind::text);
    const bool is_negative = *at_ == '-';
    if (is_negative) ++at_;
    if (take_digits()) return read_number_end() && add({start, at_}, Kind::number);
    if (take_word("Infinity")) return add({start, at_}, Kind::number);
    if (take_word("NaN")) return add("", Kind::null);
    if (is_negative) return false;
    if (take_word("null")) return add("", Kind::null);
    return take_word("true") ? add("1", Kind::number) : take_word("false") && add("0", Kind::number);
  }

  bool read_number_end() {
    if (*at_ == '.') {
      ++at_;
      if (!take_digits()) return false;
    }
    if (*at_ != 'e' && *at_ != 'E') return true;
    at_ += at_[1] == '+' || at_[1] == '-' ? 2 : 1;
    return take_digits();
  }

  bool read_string(std::string_view& text) {
    if (*at_ != '"') return false;
    const char* const start = ++at_;
    while (*at_ != '"' && *at_ != '\\' && !is_line_end(*at_)) ++at_;
    text = {start, at_};
    if (*at_ != '\\') return take('"');
    std::string plain(text);
    while (*at_ != '"' && !is_line_end(*at_)) {
      if (*at_ != '\\') {
        plain += *at_++;
      } else if (!read_escape(plain)) {
        return false;
      }
    }
    text = pairs_.keep(std::move(plain));
    return take('"');
  }

  // Reads \uXXXX.
  bool read_code_unit(gunichar& unit) {
    if (rest().size() < 6 || !rest().starts_with("\\u") ||
        std::from_chars(at_ + 2, at_ + 6, unit, 16).ptr != at_ + 6)
      return false;
    at_ += 6;
    return true;
  }

  bool read_escape(std::string& plain) {
    if (const size_t place = std::string_view("\"\\/bfnrt").find(at_[1]); place != std::string_view::npos) {
      plain += std::string_view("\"\\/\b\f\n\r\t")[place];
      at_ += 2;
      return true;
    }
    gunichar code = 0;
    if (!read_code_unit(code)) return false;
    const char* const after = at_;
    if (gunichar low = 0; code >> 10 == 0x36 && read_code_unit(low) && low >> 10 == 0x37) {
      code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
    } else {
      at_ = after;
    }
    std::array<char, 6> bytes{};
    plain.append(bytes.data(),
                 g_unichar_to_utf8(g_unichar_validate(code) != FALSE ? code : 0xFFFD, bytes.data()));
    return true;
  }

  std::string_view line_;
  const char* at_;
  Pairs& pairs_;
  std::array<char, kLongestKey> key_{};
  size_t key_size_ = 0;
  bool is_too_large_ = false;
};

}  // namespace

std::optional<Message> split_json_line(std::string_view line, Pairs& pairs) {
  return JsonScanner(line, pairs).scan();
}

}  // namespace sig::csv
