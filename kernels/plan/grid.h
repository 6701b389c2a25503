#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/base/rational.h"

// Ways to name the points of a grid or the knots of a row. Each point is the double nearest to its exact
// value.
namespace sig {

// A finite number with a decimal point, and blanks around it or none.
std::optional<double> parse_number(std::string_view text);

// "START:STOP:STEP" with STOP included, or "1,2.5,7". Throws UsageError naming `flag`.
std::vector<double> parse_points(std::string_view text, std::string_view flag);

// The multiples of `step` from `low` to `high`.
std::vector<double> multiples_within(const Rational& step, double low, double high);

// `count` points from `first` to `last`.
std::vector<double> spread(int64_t count, double first, double last);

// The first knot that does not go on rising, or falling, strictly.
std::optional<size_t> first_disordered(std::span<const double> knots);

}  // namespace sig
