#pragma once

#include <string>

// What the command prints on standard error.
namespace sig::command {

// Prints "kind: text", with control characters escaped.
void print_note(const std::string& kind, const std::string& text);

// Prints the exception being handled as an error, and returns its exit status.
int report_failure();

}  // namespace sig::command
