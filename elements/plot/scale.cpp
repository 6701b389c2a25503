#include "elements/plot/scale.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace sig {

Scale::Scale(long double least, long double most, double first_pixel, double last_pixel)
    : least_(least <= most ? least : 0),
      most_(least <= most ? most : 0),
      first_pixel_(first_pixel),
      pixels_(last_pixel - first_pixel) {
  if (least_ < most_) return;
  const long double margin = least_ == 0 ? 1 : std::abs(least_) / 10;
  least_ -= margin;
  most_ += margin;
}

std::vector<Scale::Tick> Scale::ticks(int count, long double zero, long double unit) const {
  const long double low = (least_ - zero) / unit;
  const long double high = (most_ - zero) / unit;
  const long double rough = length() / unit / count;
  const long double power = std::pow(10.0L, std::floor(std::log10(rough)));
  const long double step = power * (rough <= power       ? 1
                                    : rough <= 2 * power ? 2
                                    : rough <= 5 * power ? 5
                                                         : 10);
  const int digits = std::clamp(static_cast<int>(std::log10(std::max(-low, high) / power)) + 1, 6, 17);
  std::vector<Tick> ticks;
  for (int i = 0; i <= count; ++i) {
    const long double value = (std::ceil(low / step) + i) * step;
    if (value > high + step * 1e-9L) break;
    ticks.push_back({zero + value * unit, (*this)(zero + value * unit),
                     fmt::format("{:.{}g}", static_cast<double>(value), digits)});
  }
  return ticks;
}

}  // namespace sig
