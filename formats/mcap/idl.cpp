#include "formats/mcap/idl.h"

#include <algorithm>
#include <array>
#include <utility>

#include "formats/text/chars.h"
#include "kernels/base/error.h"

namespace sig::mcap {
namespace {

// Cuts IDL into words, literals and single marks. It leaves out comments, includes and annotations.
class IdlTokens {
 public:
  explicit IdlTokens(std::string_view text) : text_(text), next_(scan()) { skip_annotations(); }

  // Empty at the end.
  [[nodiscard]] std::string_view peek() const { return next_; }
  std::string_view take() {
    if (next_.empty()) throw Error("it ends within a declaration");
    const std::string_view token = std::exchange(next_, scan());
    skip_annotations();
    return token;
  }
  bool accept(std::string_view token) { return next_ == token && !take().empty(); }
  void expect(std::string_view token) {
    if (!accept(token)) throw Error("it has {} in place of '{}'", csv::shown(next_), token);
  }
  void skip_past(std::string_view token) {
    while (!accept(token)) take();
  }

  static bool is_in_word(char c) { return csv::is_letter(c) || csv::is_digit(c) || c == '_' || c == ':'; }

 private:
  std::string_view cut(size_t count) {
    const std::string_view front = text_.substr(0, count);
    text_.remove_prefix(front.size());
    return front;
  }

  std::string_view scan() {
    for (;;) {
      cut(text_.find_first_not_of(" \t\r\n"));
      if (text_.starts_with("/*")) {
        cut(text_.find("*/"));
        cut(2);
      } else if (text_.starts_with('#') || text_.starts_with("//") || text_.starts_with("==") ||
                 text_.starts_with("IDL: ")) {
        cut(text_.find('\n'));
      } else {
        break;
      }
    }
    if (!text_.starts_with('"') && !text_.starts_with('\''))
      return cut(std::max<size_t>(std::ranges::find_if_not(text_, is_in_word) - text_.begin(), 1));
    size_t end = 1;
    while (end < text_.size() && text_[end] != text_[0]) end += text_[end] == '\\' ? 2 : 1;
    return cut(end + 1);
  }

  // Such as @key or @default (value=1).
  void skip_annotations() {
    while (next_ == "@") {
      scan();
      next_ = scan();
      for (int open = 0; !next_.empty() && (open > 0 || next_ == "("); next_ = scan())
        open += next_ == "(" ? 1 : (next_ == ")" ? -1 : 0);
    }
  }

  std::string_view text_;
  std::string_view next_;
};

class IdlParser {
 public:
  explicit IdlParser(std::string_view text) : tokens_(text) {}

  Structs parse() {
    for (int modules = 0; !tokens_.peek().empty();) {
      const std::string_view word = tokens_.take();
      if (word == "module") {
        const std::string_view name = tokens_.take();
        if (modules++ == 0) package_ = name;
        tokens_.expect("{");
      } else if (word == "}") {
        --modules;
      } else if (word != ";") {
        declare(word);
      }
    }
    return std::move(structs_);
  }

 private:
  void declare(std::string_view keyword) {
    if (keyword == "struct") {
      Struct& type = structs_[full_name(tokens_.take(), package_)] = {};
      tokens_.expect("{");
      while (!tokens_.accept("}")) {
        const Member base = take_type();
        do {
          type.members.push_back(take_declarator(base));
        } while (tokens_.accept(","));
        tokens_.expect(";");
      }
    } else if (keyword == "typedef") {
      const Member alias = take_declarator(take_type());
      aliases_[full_name(alias.name, package_)] = alias;
    } else if (keyword == "enum") {
      aliases_[full_name(tokens_.take(), package_)] = {"", "uint32"};
      tokens_.skip_past("}");
    } else if (keyword == "const") {
      take_type();
      const std::string_view name = tokens_.take();
      tokens_.expect("=");
      constants_[name] = tokens_.peek();
      tokens_.skip_past(";");
    } else {
      throw Error("it has {}, which is not part of ROS 2's IDL", csv::shown(keyword));
    }
  }

  Member take_element_type() {
    using Spelling = std::pair<std::string_view, std::string_view>;
    constexpr auto kSpellings = std::to_array<Spelling>({
        {"boolean", "bool"},
        {"octet", "byte"},
        {"float", "float32"},
        {"double", "float64"},
        {"short", "int16"},
        {"long", "int32"},
        {"long long", "int64"},
    });
    const bool is_unsigned = tokens_.accept("unsigned");
    std::string_view name = tokens_.take();
    if (name == "long" && tokens_.accept("long")) name = "long long";
    if (const auto* found = std::ranges::find(kSpellings, name, &Spelling::first); found != kSpellings.end())
      name = found->second;
    if (name.ends_with("string") && tokens_.accept("<")) tokens_.skip_past(">");
    const std::string type = full_name((is_unsigned ? "u" : "") + std::string(name), package_);
    const auto alias = aliases_.find(type);
    return alias != aliases_.end() ? alias->second : Member{"", type};
  }

  Member take_type() {
    if (!tokens_.accept("sequence")) return take_element_type();
    tokens_.expect("<");
    Member member = take_element_type();
    tokens_.skip_past(">");
    make_list(member, Member::sequence);
    return member;
  }

  Member take_declarator(Member member) {
    member.name = tokens_.take();
    if (!std::ranges::all_of(member.name, IdlTokens::is_in_word))
      throw Error("it has {} in place of a name", csv::shown(member.name));
    if (!tokens_.accept("[")) return member;
    make_list(member, Member::array);
    const std::string_view length = tokens_.take();
    const auto constant = constants_.find(length.substr(length.rfind(':') + 1));
    member.length = array_length(constant != constants_.end() ? constant->second : length);
    tokens_.expect("]");
    return member;
  }

  static void make_list(Member& member, Member::Shape shape) {
    if (std::exchange(member.shape, shape) != Member::single)
      throw Error("it has an array of arrays, which is not part of ROS 2's IDL");
  }

  IdlTokens tokens_;
  std::string_view package_;
  Structs structs_;
  std::map<std::string, Member> aliases_;
  std::map<std::string_view, std::string_view> constants_;
};

}  // namespace

Structs parse_idl(std::string_view text) { return IdlParser(text).parse(); }

}  // namespace sig::mcap
