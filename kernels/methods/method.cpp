#include "kernels/methods/method.h"

#include <algorithm>
#include <array>

#include "kernels/base/error.h"

namespace sig {
namespace {

struct Traits {
  std::string_view name;
  bool regrid;
  bool resample;
  bool column;
  bool complex;
};

// In the order of Method.
constexpr auto kMethods = std::to_array<Traits>({
    {"linear", true, true, true, true},
    {"spline", true, true, true, true},
    {"previous", true, true, true, true},
    {"nearest", true, true, true, true},
    {"pchip", true, true, true, false},
    {"sinc", false, true, true, true},
    {"mean", false, true, true, true},
    {"sum", false, true, true, true},
    {"min", false, true, true, false},
    {"max", false, true, true, false},
    {"area", true, false, false, true},
    {"slerp", false, false, true, false},
    {"degrees", false, false, true, false},
    {"radians", false, false, true, false},
});

template <class Enum>
Enum named(const std::vector<std::string>& names, std::string_view name) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

}  // namespace

std::string_view name_of(Method method) { return kMethods.at(static_cast<size_t>(method)).name; }

std::vector<std::string> method_names(Use use) {
  std::vector<std::string> names;
  for (const Traits& method : kMethods) {
    const std::array uses = {method.regrid, method.resample, method.column};
    if (uses.at(static_cast<size_t>(use))) names.emplace_back(method.name);
  }
  return names;
}

void check_parts(Method method, int parts) {
  if (parts == 1 || kMethods.at(static_cast<size_t>(method)).complex) return;
  throw Error("the method {} is for real numbers, and the samples are complex; linear and spline take them",
              name_of(method));
}

const std::vector<std::string>& ends_names() {
  static const std::vector<std::string> names = {"natural", "not-a-knot", "clamped"};
  return names;
}

const std::vector<std::string>& outside_names() {
  static const std::vector<std::string> names = {"missing", "hold", "zero", "extrapolate"};
  return names;
}

Method method_named(std::string_view name) {
  return static_cast<Method>(std::ranges::find(kMethods, name, &Traits::name) - kMethods.begin());
}
Ends ends_named(std::string_view name) { return named<Ends>(ends_names(), name); }
Outside outside_named(std::string_view name) { return named<Outside>(outside_names(), name); }

}  // namespace sig
