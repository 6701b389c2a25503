#pragma once

#include <map>
#include <string>
#include <vector>

#include "pipelines/command/files.h"
#include "pipelines/command/launch.h"
#include "pipelines/command/request.h"

namespace sig::command {

// Prints "kind: text" on standard error.
void print_note(const char* kind, const std::string& text);

// Throws UsageError if an element refuses its properties. Nothing is read or written.
void check_settings(const Plan& plan);

// The phrases of the closing summary, by the name that an element was given, else by its factory's.
using Summary = std::map<std::string, std::vector<std::string>>;

// Runs `pipeline` to its end, prints its warnings, and throws its first error.
Summary play(const Pipeline& pipeline, const Request& request, const Inputs& inputs,
             const std::string& output_name);

// Prints the exception being handled as an error, and returns its exit status.
int report_failure();

}  // namespace sig::command
