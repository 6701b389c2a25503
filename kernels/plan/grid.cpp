#include "kernels/plan/grid.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "kernels/base/error.h"
#include "kernels/base/schema.h"

namespace sig {
namespace {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> items;
  for (size_t first = 0; first <= text.size();) {
    const size_t end = std::min(text.find(separator, first), text.size());
    items.push_back(trimmed(text.substr(first, end - first)));
    first = end + 1;
  }
  return items;
}

std::vector<double> progression(const Rational& start, const Rational& step, int64_t count) {
  const Int128 denominator = (Rational(start.den(), step.den()).den() * Rational(start.den())).num();
  const Int128 first = (start * denominator).num();
  const Int128 stride = (step * denominator).num();
  const Int128 last = (first + Rational(stride) * count).num();
  // One division of exact doubles rounds once.
  const bool is_exact = std::max({first, -first, last, -last, denominator}) < Int128{1} << 53;
  std::vector<double> points(count);
  for (int64_t i = 0; i < count; ++i) {
    const Int128 numerator = first + i * stride;
    points[i] = is_exact ? static_cast<double>(static_cast<int64_t>(numerator)) /
                               static_cast<double>(static_cast<int64_t>(denominator))
                         : static_cast<double>(static_cast<long double>(numerator) /
                                               static_cast<long double>(denominator));
  }
  return points;
}

std::vector<double> parse_range(std::string_view text, std::string_view flag) try {
  std::vector<Rational> terms;
  const std::vector<std::string_view> items = split(text, ':');
  for (const std::string_view item : items) {
    if (const auto term = parse_rational(item)) terms.push_back(*term);
  }
  if (items.size() != 3 || terms.size() != 3) {
    throw UsageError("`{}` '{}' is not three numbers START:STOP:STEP", flag, text);
  }
  const auto& [start, stop, step] = std::tie(terms[0], terms[1], terms[2]);
  if (step == 0 || (stop - start) / step < 0) {
    throw UsageError("`{}` '{}' has a STEP that does not lead from START to STOP", flag, text);
  }
  const Rational steps = (stop - start) / step;
  // A rounded step, such as pi / 100 in decimals, misses STOP slightly but still counts as reaching it.
  const bool reaches_stop = std::abs((steps - steps.round()).to_double()) < 1e-9;
  const Int128 count = (reaches_stop ? steps.round() : steps.floor()) + 1;
  if (count > kMaxColumns) throw UsageError("`{}` '{}' is past the limit of 16,777,216 columns", flag, text);
  std::vector<double> points = progression(start, step, static_cast<int64_t>(count));
  if (reaches_stop && count > 1) points.back() = progression(stop, 0, 1).front();
  return points;
} catch (const UsageError&) {
  throw;
} catch (const Error&) {
  throw UsageError("`{}` '{}' has too many points or digits", flag, text);
}

constexpr std::string_view kLogarithmic = "log:";

// Parses log:START:STOP:COUNT, which has a constant ratio between neighbours and both ends exact.
std::vector<double> parse_logarithmic(std::string_view text, std::string_view flag) {
  const std::vector<std::string_view> items = split(text.substr(kLogarithmic.size()), ':');
  std::vector<double> terms;
  for (const std::string_view item : items) {
    if (const auto term = parse_number(item)) terms.push_back(*term);
  }
  if (items.size() != 3 || terms.size() != 3)
    throw UsageError("`{}` '{}' is not log:START:STOP:COUNT with three numbers", flag, text);
  const auto& [start, stop, count] = std::tie(terms[0], terms[1], terms[2]);
  if (start == 0 || stop == 0 || (start < 0) != (stop < 0))
    throw UsageError("`{}` '{}' needs a START and a STOP of one sign, and neither may be 0", flag, text);
  if (count < 2 || count > kMaxColumns || count != std::floor(count))
    throw UsageError("`{}` '{}' needs a whole COUNT from 2 to 16,777,216", flag, text);
  // The extra digits of a long double make whole decades exact.
  const long double decades = std::log10(static_cast<long double>(stop) / start);
  std::vector<double> points(static_cast<size_t>(count), stop);
  for (size_t i = 0; i + 1 < points.size(); ++i)
    points[i] = static_cast<double>(start * std::pow(10.0L, decades * i / (count - 1)));
  return points;
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  return failure == std::errc() && end == text.end() && std::isfinite(number) ? std::optional(number)
                                                                              : std::nullopt;
}

std::vector<double> parse_points(std::string_view text, std::string_view flag) {
  if (text.starts_with(kLogarithmic)) return parse_logarithmic(text, flag);
  if (text.find(':') != std::string_view::npos) return parse_range(text, flag);
  std::vector<double> points;
  for (const std::string_view item : split(text, ',')) {
    const auto point = parse_number(item);
    if (!point) {
      throw UsageError("`{}` takes START:STOP:STEP, a list such as 1,2.5,7, or @FILE; '{}' is no number",
                       flag, item);
    }
    points.push_back(*point);
  }
  return points;
}

std::vector<double> multiples_within(const Rational& step, double low, double high) {
  // Makes one extra point on either side, since the quotients are rounded.
  const double first = std::floor(low / step.to_double()) - 1;
  const double count = std::ceil(high / step.to_double()) + 2 - first;
  if (count > kMaxColumns + 4 || std::abs(first) > 0x1p52) {
    throw Error("`step={}` from {} to {} is past the limit of 16,777,216 columns, or finer than a double",
                step.to_double(), low, high);
  }
  std::vector<double> points =
      progression(step * static_cast<int64_t>(first), step, static_cast<int64_t>(count));
  std::erase_if(points, [&](double point) { return point < low || point > high; });
  if (points.empty())
    throw Error("no multiple of `step={}` lies within the knots, {} to {}", step.to_double(), low, high);
  return points;
}

std::vector<double> spread(int64_t count, double first, double last) {
  std::vector<double> points(count, first);
  for (int64_t i = 1; i < count; ++i) {
    const long double exact = first + (static_cast<long double>(last) - first) * i / (count - 1);
    points[i] = i + 1 == count ? last : static_cast<double>(exact);
  }
  return points;
}

std::optional<size_t> first_disordered(std::span<const double> knots) {
  const bool is_falling = knots.size() > 1 && knots[1] < knots[0];
  for (size_t i = 1; i < knots.size(); ++i) {
    if (is_falling ? knots[i] >= knots[i - 1] : knots[i] <= knots[i - 1]) return i;
  }
  return std::nullopt;
}

}  // namespace sig
