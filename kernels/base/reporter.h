#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sig {

// Takes what a job has to tell the user besides its result.
class Reporter {
 public:
  virtual ~Reporter() = default;

  // Something was changed, dropped or assumed. Throws Error when warnings are errors.
  virtual void warn(const std::string& text) = 0;

  // One phrase of the closing summary, such as "4000 rows in".
  virtual void summarize(const std::string& text) = 0;
};

// For a file that is read beside the stream, and so has no part in the summary.
struct HeldWarnings : Reporter {
  void warn(const std::string& text) override { texts.push_back(text); }
  void summarize(const std::string& /*text*/) override {}

  std::vector<std::string> texts;
};

// "1 row", "2 rows".
inline std::string counted(uint64_t count, const char* one, const char* several) {
  return std::to_string(count) + " " + (count == 1 ? one : several);
}

}  // namespace sig
