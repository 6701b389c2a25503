#pragma once

#include "formats/file_format.h"

namespace sig {

// Tables of text, as loggers, instruments and spreadsheets save them.
FileFormat csv_format();

// Its read properties, for another format that the table reader reads.
std::vector<Property> table_properties_without(const std::vector<std::string>& names);

}  // namespace sig
