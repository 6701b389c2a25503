#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

namespace sig::command {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

// The name that stands for standard input or output.
constexpr const char* kStandardStream = "-";

struct Request;

// A subcommand, such as `resample`.
struct Verb {
  std::string name;
  std::string element;  // Empty for a verb that only reads.
  std::string help;
  std::vector<std::string> examples;
  std::vector<std::string> targets;      // Flags of which one must be given.
  std::vector<std::string> file_flags;   // Flags whose value names a file, with no `@` in front.
  bool joins = false;                    // Whether all inputs go into one result.
  bool draws = false;                    // Whether the result is a picture.
  int (*run)(const Request&) = nullptr;  // Returns the exit status.
};

const std::vector<Verb>& verbs();

// The flag, and sigalign's pad property, that shifts the timestamps of one input.
constexpr const char* kTimeOffset = "time-offset";
// The flags of align that, given as N=VALUE, become properties of that input's pad.
constexpr std::array<const char*, 3> kPadFlags = {kTimeOffset, "method", "max-gap"};
// The only per-input flag that is not a property of an element or a pad.
constexpr const char* kInputFormat = "input-format";

// Values as text, by the flag's name.
using Flags = std::map<std::string, std::string>;

// What the user typed.
struct Request {
  const Verb* verb = nullptr;
  std::vector<std::string> inputs;
  std::string output = kStandardStream;
  std::string input_format;  // Empty: by extension.
  std::string output_format;
  Flags flags;                           // Properties of elements.
  std::map<size_t, Flags> own_flags;     // Flags given as N=VALUE, by input index from 0.
  std::map<size_t, std::string> labels;  // For names that clash, where the file's stem will not do.
  bool spectrum = false;
  bool quiet = false;
  bool print_pipeline = false;
};

}  // namespace sig::command
