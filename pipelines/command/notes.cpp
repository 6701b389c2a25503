#include "pipelines/command/notes.h"

#include <cstdio>

#include "elements/core/printable.h"
#include "kernels/base/error.h"
#include "pipelines/command/request.h"

namespace sig::command {

void print_note(const std::string& kind, const std::string& text) {
  std::fprintf(stderr, "%s\n", printable(kind + ": " + text).c_str());
}

int report_failure() {
  try {
    throw;
  } catch (const UsageError& error) {
    print_note("error", error.what());
    return kBadUsage;
  } catch (const std::exception& error) {
    print_note("error", error.what());
    return kFailure;
  }
}

}  // namespace sig::command
