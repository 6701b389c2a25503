#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The time-stamped annotation lists (TALs) of EDF+. Times are nanoseconds from the start in the header.
namespace sig::edf {

struct Annotation {
  int64_t onset = 0;
  std::optional<int64_t> duration;
  std::string text;
};

// Appends the annotations in `bytes`, which must be whole lists. Returns the onset of the first list if its
// first annotation is empty, which is how a record states its own time. Throws Error if they are damaged.
std::optional<int64_t> parse_annotations(std::string_view bytes, std::vector<Annotation>& annotations);

// Returns a list with this one annotation.
std::string format_annotation(const Annotation& annotation);

}  // namespace sig::edf
