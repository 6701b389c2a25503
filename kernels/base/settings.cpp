#include "kernels/base/settings.h"

#include <fmt/format.h>

#include "kernels/base/sample_type.h"

namespace sig {

Property Property::flag(std::string name, std::string help) {
  return {std::move(name), std::move(help), false, {}, {}, {}};
}

Property Property::integer(std::string name, std::string help, int64_t initial, int64_t least, int64_t most) {
  return {std::move(name), std::move(help), initial, {}, least, most};
}

Property Property::real(std::string name, std::string help, double initial, double least, double most) {
  return {std::move(name), std::move(help), initial, {}, least, most};
}

Property Property::text(std::string name, std::string help) {
  return {std::move(name), std::move(help), std::string(), {}, {}, {}};
}

Property Property::list(std::string name, std::string help) {
  return {std::move(name), std::move(help), std::string(), {}, {}, {}, true};
}

Property Property::choice(std::string name, std::string help, const std::vector<Choice>& choices) {
  Property property{std::move(name), std::move(help), choices.front().name, {}, {}, {}};
  for (const Choice& choice : choices) {
    property.choices.push_back(choice.name);
    property.choice_help.push_back(choice.help);
  }
  return property;
}

Property Property::sample_type(std::string name, std::string help) {
  std::vector<Choice> choices = sample_type_choices();
  choices.insert(choices.begin(), {"auto", "Go by the input"});
  return choice(std::move(name), std::move(help), choices);
}

Property Property::while_playing() const {
  Property property = *this;
  property.changes_while_playing = true;
  return property;
}

std::vector<Choice> sample_type_choices() {
  std::vector<Choice> choices;
  for (const std::string& name : sample_type_names()) {
    const SampleType type = sample_type_named(name).value();
    const char* kind = name.find('u') == std::string::npos ? "signed integer" : "unsigned integer";
    choices.push_back({name, fmt::format("{}{}-bit {}", type.is_complex() ? "Complex " : "",
                                         8 * size_of(type.scalar), is_float(type.scalar) ? "float" : kind)});
  }
  return choices;
}

Settings::Settings(std::span<const Property> properties) {
  for (const Property& property : properties) values_[property.name] = property.initial;
}

}  // namespace sig
