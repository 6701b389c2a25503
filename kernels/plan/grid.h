#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/base/rational.h"

// Parses and generates grid points and knots. Each point is the double nearest to its exact value.
namespace sig {

// Parses a finite number such as "1.5" or " +2e3 ". A decimal comma is not accepted.
std::optional<double> parse_number(std::string_view text);

// "START:STOP:STEP" with STOP included, or "1,2.5,7". Throws UsageError naming `flag`.
std::vector<double> parse_points(std::string_view text, std::string_view flag);

// The multiples of `step` from `low` to `high`.
std::vector<double> multiples_within(const Rational& step, double low, double high);

// Returns `count` evenly spaced points from `first` to `last`, both included.
std::vector<double> spread(int64_t count, double first, double last);

// Returns the index of the first knot that breaks a strictly rising or strictly falling order.
std::optional<size_t> first_disordered(std::span<const double> knots);

}  // namespace sig
