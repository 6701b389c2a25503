#include "kernels/base/settings.h"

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

Property Property::choice(std::string name, std::string help, std::vector<std::string> choices) {
  std::string first = choices.front();
  return {std::move(name), std::move(help), std::move(first), std::move(choices), {}, {}};
}

Property Property::sample_type(std::string name, std::string help) {
  std::vector<std::string> choices = sample_type_names();
  choices.insert(choices.begin(), "auto");
  return choice(std::move(name), std::move(help), std::move(choices));
}

Settings::Settings(std::span<const Property> properties) {
  for (const Property& property : properties) values_[property.name] = property.initial;
}

}  // namespace sig
