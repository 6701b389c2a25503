#pragma once

#include <memory>

#include "formats/csv/options.h"
#include "formats/io/reader.h"
#include "kernels/base/settings.h"

namespace sig::csv {

// How a line holds its cells. A table of `separated` cells may turn out to be `serial`.
enum class LineSyntax : uint8_t { separated, serial, json };

// `threads` = 0 means one thread for each core.
std::unique_ptr<Reader> make_table_reader(Options options, LineSyntax syntax, int64_t threads,
                                          const ReadContext& context);

std::unique_ptr<Reader> make_reader(const Settings& settings, const ReadContext& context);

}  // namespace sig::csv
