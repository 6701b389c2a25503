#include "pipelines/command/progress_bar.h"

#include <fmt/format.h>

#include <cmath>
#include <cstdio>
#include <utility>

namespace sig::command {
namespace {

std::string describe_wait(double seconds) {
  const auto whole = static_cast<int64_t>(std::ceil(seconds));
  if (whole < 60) return fmt::format("{} s", whole);
  return whole < 3600 ? fmt::format("{} min {} s", whole / 60, whole % 60)
                      : fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

}  // namespace

void ProgressBar::draw(double done) {
  constexpr int kWidth = 30;
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  const std::string left = done == 0   ? "starting"
                           : done == 1 ? "finishing"
                                       : describe_wait(seconds * (1 - done) / done) + " left";
  const std::string line =
      fmt::format("\r[{:<{}}] {:3}%  {}\033[K", std::string(static_cast<size_t>(done * kWidth), '#'), kWidth,
                  static_cast<int>(100 * done), left);
  std::fputs(line.c_str(), stderr);
  is_shown_ = true;
}

void ProgressBar::clear() {
  if (std::exchange(is_shown_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace sig::command
