#pragma once

#include <string>
#include <utility>
#include <vector>

#include "kernels/base/diagnostic.h"

namespace sig {

// Receives a job's warnings and the phrases of its summary.
class Reporter {
 public:
  virtual ~Reporter() = default;

  // With the option `strict`, throws a warning as an Error.
  virtual void report(Diagnostic diagnostic) = 0;

  template <class... Args>
  void warn(Code code, Location where, Message::Pattern<Args...> pattern, const Args&... args) {
    report({code, std::move(where), Message(pattern, args...)});
  }
  template <class... Args>
  void warn(Code code, Message::Pattern<Args...> pattern, const Args&... args) {
    warn(code, Location(), pattern, args...);
  }
  // Adds one phrase to the closing summary, such as "4000 rows in".
  void summarize(const std::string& phrase) { report({Code::summary, {}, Message("{}", phrase)}); }
};

// Collects warnings for later and drops the summary. Used for auxiliary files, such as deform's graph.
struct HeldWarnings : Reporter {
  void report(Diagnostic diagnostic) override {
    if (diagnostic.code != Code::summary) warnings.push_back(std::move(diagnostic));
  }

  std::vector<Diagnostic> warnings;
};

}  // namespace sig
