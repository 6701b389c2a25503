#include "kernels/plan/method.h"

#include <algorithm>

namespace sig {
namespace {

template <class Enum>
Enum named(const std::vector<std::string>& names, std::string_view name) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

}  // namespace

const std::vector<std::string>& method_names() {
  static const std::vector<std::string> names = {"linear", "spline"};
  return names;
}

const std::vector<std::string>& ends_names() {
  static const std::vector<std::string> names = {"natural", "not-a-knot", "clamped"};
  return names;
}

const std::vector<std::string>& outside_names() {
  static const std::vector<std::string> names = {"missing", "hold", "zero", "extrapolate"};
  return names;
}

std::string_view name_of(Method method) { return method_names().at(static_cast<size_t>(method)); }

Method method_named(std::string_view name) { return named<Method>(method_names(), name); }
Ends ends_named(std::string_view name) { return named<Ends>(ends_names(), name); }
Outside outside_named(std::string_view name) { return named<Outside>(outside_names(), name); }

}  // namespace sig
