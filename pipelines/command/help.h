#pragma once

#include <CLI/CLI.hpp>
#include <string>

namespace sig::command {

// The text of --help for the command or one of its verbs. The manual page and the shell completion are
// generated from this layout, so it is not left to CLI11, whose layout differs between versions.
std::string help_of(const CLI::App& app, const std::string& name);

}  // namespace sig::command
