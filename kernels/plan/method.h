#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sig {

enum class Method : uint8_t { linear, spline };

enum class Ends : uint8_t { natural, not_a_knot, clamped };

// What a query beyond the first or last knot gives.
enum class Outside : uint8_t { missing, hold, zero, extrapolate };

std::string_view name_of(Method method);

// The names are those of the flags. Each list is in the order of its enumeration.
const std::vector<std::string>& method_names();
const std::vector<std::string>& ends_names();
const std::vector<std::string>& outside_names();

// `name` must be in the list.
Method method_named(std::string_view name);
Ends ends_named(std::string_view name);
Outside outside_named(std::string_view name);

}  // namespace sig
