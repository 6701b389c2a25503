#include "kernels/methods/method.h"

#include <algorithm>

#include "kernels/base/error.h"
#include "kernels/base/reporter.h"
#include "kernels/base/schema.h"

namespace sig {
namespace {

static_assert(std::ranges::all_of(kMethods,
                                  [](const MethodTraits& row) { return &traits_of(row.method) == &row; }),
              "the table must be in the order of Method");

template <class Enum>
Enum named(const std::vector<std::string>& names, std::string_view name) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

}  // namespace

std::vector<std::string> method_names(Use use) {
  std::vector<std::string> names;
  for (const MethodTraits& method : kMethods) {
    if (method.has(1U << static_cast<int>(use))) names.emplace_back(method.name);
  }
  return names;
}

ColumnType result_type(Method method, ColumnType type) {
  // These read every digit of a long integer, and may give fractions.
  const bool is_long = type == ColumnType::i64 || type == ColumnType::u64 || type == ColumnType::whole;
  if (is_long && (method == Method::median || method == Method::deviation || method == Method::increase))
    return ColumnType::whole;
  if (!traits_of(method).has(MethodTraits::kExact)) return ColumnType::number;
  if (method == Method::sum && type == ColumnType::u32) return ColumnType::u64;
  return method == Method::sum && type == ColumnType::boolean ? ColumnType::number : type;
}

void check_parts(Method method, int parts) {
  if (parts == 1 || traits_of(method).has(MethodTraits::kComplex)) return;
  throw Error("the method {} is for real numbers, and the samples are complex; linear and spline take them",
              name_of(method));
}

void warn_of_uneven_spline(Reporter& reporter) {
  reporter.warn(Code::inaccurate,
                "the steps differ more than {} times, so the spline may swing far beyond the values; "
                "`method=pchip` does not",
                kMostStepRatio);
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
  return std::ranges::find(kMethods, name, &MethodTraits::name)->method;
}
Ends ends_named(std::string_view name) { return named<Ends>(ends_names(), name); }
Outside outside_named(std::string_view name) { return named<Outside>(outside_names(), name); }

}  // namespace sig
