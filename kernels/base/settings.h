#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace sig {

// One value of an enumeration, with the description that gst-inspect-1.0 shows beside it.
struct Choice {
  std::string name;
  std::string help;
};

// The one declaration of a setting. The GObject property, the command's flag and help, and the reference
// page all come from it.
struct Property {
  using Value = std::variant<bool, int64_t, double, std::string>;

  std::string name;
  std::string help;
  Value initial;
  std::vector<std::string> choices;  // An enumeration, if not empty.
  Value least;
  Value most;
  bool is_list = false;
  bool changes_while_playing = false;
  std::vector<std::string> choice_help = {};  // One for each of `choices`.

  static Property flag(std::string name, std::string help);
  static Property integer(std::string name, std::string help, int64_t initial, int64_t least, int64_t most);
  static Property real(std::string name, std::string help, double initial, double least, double most);
  // A string, which is empty when unset.
  static Property text(std::string name, std::string help);
  // A string with `;` between items. The command joins repeated flags into one such string.
  static Property list(std::string name, std::string help);
  // The first choice is the default, unless `initial` is then changed.
  static Property choice(std::string name, std::string help, const std::vector<Choice>& choices);
  // "auto", or the name of a sample type.
  static Property sample_type(std::string name, std::string help);

  // Returns this property, marked as one that may be set while its element plays.
  [[nodiscard]] Property while_playing() const;
};

// A choice for each sample type.
std::vector<Choice> sample_type_choices();

// The values of a set of properties.
class Settings {
 public:
  explicit Settings(std::span<const Property> properties);

  void set(const std::string& name, Property::Value value) { values_.at(name) = std::move(value); }
  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }
  [[nodiscard]] const Property::Value& value(const std::string& name) const { return values_.at(name); }

  [[nodiscard]] bool flag(const std::string& name) const { return std::get<bool>(value(name)); }
  [[nodiscard]] int64_t integer(const std::string& name) const { return std::get<int64_t>(value(name)); }
  [[nodiscard]] double real(const std::string& name) const { return std::get<double>(value(name)); }
  // Returns a text or list setting, or the selected name of a choice.
  [[nodiscard]] const std::string& text(const std::string& name) const {
    return std::get<std::string>(value(name));
  }

 private:
  std::map<std::string, Property::Value> values_;
};

}  // namespace sig
