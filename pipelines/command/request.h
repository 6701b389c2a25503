#pragma once

#include <map>
#include <string>
#include <vector>

namespace sig::command {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

// The name that stands for standard input or output.
constexpr const char* kStandardStream = "-";

struct Request;

// One job of the command.
struct Verb {
  std::string name;
  std::string element;  // Empty for a verb that only reads.
  std::string help;
  std::vector<std::string> examples;
  std::vector<std::string> targets;      // Flags of which one must be given.
  std::vector<std::string> file_flags;   // Flags whose value names a file, with no `@` in front.
  int (*run)(const Request&) = nullptr;  // Returns the exit status.
};

const std::vector<Verb>& verbs();

// What the user typed.
struct Request {
  const Verb* verb = nullptr;
  std::vector<std::string> inputs;
  std::string output = kStandardStream;
  std::string input_format;  // Empty: by extension.
  std::string output_format;
  std::map<std::string, std::string> flags;  // Properties of elements, as text.
  bool quiet = false;
  bool print_pipeline = false;
};

}  // namespace sig::command
