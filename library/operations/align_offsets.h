#pragma once

#include <functional>
#include <map>
#include <optional>

#include "formats/file_format.h"
#include "kernels/align/offset/trace.h"

namespace sig {

// The option of align that names the columns to find an input's offset from. The element does not have it, as
// the inputs are read once before the job.
constexpr const char* kOffsetFrom = "offset-from";
Property offset_from_property();

// Finds the time offsets between inputs from columns that saw the same motion.
class OffsetFinder {
 public:
  struct Input {
    size_t place;  // Counted from 0.
    std::string name;
    std::string
        columns;  // The value of `offset-from`. Of several columns, the length of their vector counts.
    std::string time_offset;  // As the user gave it.
  };
  struct Found {
    size_t place;
    std::string time_offset;  // For the property of that name.
    std::string summary;
  };

  // `job` has align_properties(). `check_interrupt` is called for every buffer, and may throw. Throws
  // UsageError unless there are two or more `inputs`.
  OffsetFinder(Settings job, size_t inputs, std::function<void()> check_interrupt);

  // Each reads the columns of one input. The first input keeps its times.
  void read(const Input& input, const Schema& schema, const std::function<std::optional<Rows>()>& next);
  void read_file(const Input& input, const FileFormat& format, Settings settings);

  // Gives the offset of every input but the first. Throws Error if one has no clear match.
  [[nodiscard]] std::vector<Found> find(Reporter& reporter) const;

 private:
  struct Motion {
    Input input;
    Trace trace;
    Rational start;  // The time of the trace's sample 0, in seconds.
  };

  Settings job_;
  std::function<void()> check_interrupt_;
  std::vector<Motion> motions_;
};

}  // namespace sig
