#include "kernels/base/diagnostic.h"

#include <array>

#include "kernels/base/error.h"

namespace sig {

std::string_view name_of(Code code) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"usage", "failure", "left-out", "left-missing", "repaired", "guessed",
                                       "inaccurate", "late", "summary"});
  return kNames.at(static_cast<size_t>(code));
}

Diagnostic Diagnostic::from(const std::string& source) const {
  Diagnostic named = *this;
  if (where.source.empty()) named.where.source = source;
  return named;
}

Message Diagnostic::whole() const {
  const auto label = [](const std::string& text) { return text.empty() ? text : text + ": "; };
  return Message("{}{}{}", label(where.source), label(where.place), message);
}

Error::Error(Diagnostic diagnostic)
    : std::runtime_error(diagnostic.text(OptionStyle::flag)),
      diagnostic_(std::make_shared<Diagnostic>(std::move(diagnostic))) {}

void throw_error(Diagnostic diagnostic) {
  if (diagnostic.code == Code::usage) throw UsageError(std::move(diagnostic));
  throw Error(std::move(diagnostic));
}

}  // namespace sig
