#pragma once

#include <memory>
#include <stdexcept>
#include <utility>

#include "kernels/base/diagnostic.h"

namespace sig {

// A failure to tell the user about. Its message gives the cause and any option that would help. The caller
// that knows the file's name adds it.
class Error : public std::runtime_error {
 public:
  explicit Error(Diagnostic diagnostic);
  template <class... Args>
  Error(Location where, Message::Pattern<Args...> pattern, const Args&... args)
      : Error(Diagnostic{Code::failure, std::move(where), Message(pattern, args...)}) {}
  template <class... Args>
  explicit Error(Message::Pattern<Args...> pattern, const Args&... args)
      : Error(Location(), pattern, args...) {}

  [[nodiscard]] const Diagnostic& diagnostic() const { return *diagnostic_; }

 private:
  std::shared_ptr<const Diagnostic> diagnostic_;  // Shared, so that copying the exception cannot throw.
};

// An option that is wrong whatever the input holds. The command exits with status 2.
class UsageError : public Error {
 public:
  explicit UsageError(Diagnostic diagnostic) : Error(std::move(diagnostic)) {}
  template <class... Args>
  explicit UsageError(Message::Pattern<Args...> pattern, const Args&... args)
      : Error(Diagnostic{Code::usage, {}, Message(pattern, args...)}) {}
};

// Throws UsageError for Code::usage, and Error otherwise.
[[noreturn]] void throw_error(Diagnostic diagnostic);

// Returns body(). If body() throws an Error without a file name, rethrows it with `source` as the name.
template <class Body>
decltype(auto) with_source(const std::string& source, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    throw_error(error.diagnostic().from(source));
  }
}

}  // namespace sig
