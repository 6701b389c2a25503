#pragma once

#include <fmt/schema.h>

#include <stdexcept>
#include <utility>

namespace sig {

// A failure told to the user. The text gives the place, the cause and any flag that would help;
// the element that catches it adds the file's name.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> text, Args&&... args)
      : std::runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}
};

// A setting that is wrong whatever the input holds. The command exits with status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace sig
