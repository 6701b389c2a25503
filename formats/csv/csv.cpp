#include "formats/csv/csv.h"

#include <limits>

#include <algorithm>
#include "formats/csv/options.h"
#include "formats/csv/read/reader.h"
#include "formats/csv/write/writer.h"

namespace sig {

FileFormat csv_format() {
  const Property threads =
      Property::integer("threads", "The most CPU threads to compute on; 0 is one for each core", 0, 0, 4096);
  FileFormat format;
  format.name = "csv";
  format.media_type = "text/csv";
  format.extensions = {".csv", ".tsv", ".txt", ".dat", ".lvm", ".xyz"};
  format.read_properties = {
      Property::sample_type("type", "Sample type of the input; a table is read as f64 or f32"),
      Property::text("input-rate", "Rate of the input rows, such as 100 or 48k; any stamps are ignored"),
      Property::text("time-format", "strptime pattern of the dates, with %f for a fraction of a second"),
      Property::choice("date-order", "Order of day, month and year",
                       {{"auto", "Go by the dates"},
                        {"dmy", "Day, month, year"},
                        {"mdy", "Month, day, year"},
                        {"ymd", "Year, month, day"}}),
      Property::text("timezone", "Zone of dates that have no offset, such as Europe/Berlin or UTC+2"),
      Property::list("column-type", "NAME[,NAME...]=text|i64|f64: the type of these columns"),
      Property::text("separator", "What separates cells: one character, tab or space"),
      Property::text("decimal", "The decimal mark: point or comma"),
      Property::integer("skip", "Lines to skip at the top", 0, 0, std::numeric_limits<int32_t>::max()),
      Property::choice("header", "Whether the table has a row of names",
                       {{"auto", "Go by the first rows"},
                        {"yes", "The first row holds names"},
                        {"no", "The first row holds values"}}),
      Property::text("encoding", "Text encoding, such as windows-1250"),
      threads,
  };
  std::ranges::move(csv::selection_properties(),
                    std::inserter(format.read_properties, format.read_properties.begin() + 2));
  format.check_read = [](const Settings& settings) { csv::read_options(settings); };
  format.make_reader = csv::make_reader;
  format.write_properties = {
      Property::choice("style", "Spell the table like the input, or with commas, points and ISO dates",
                       {{"input", "The input's separator, decimal mark and dates"},
                        {"plain", "Commas, points and ISO dates"}}),
      Property::integer("digits", "Significant digits of values; 0 is the shortest exact text", 0, 0, 17),
      threads,
  };
  format.make_writer = csv::make_writer;
  return format;
}

std::vector<Property> table_properties_without(const std::vector<std::string>& names) {
  std::vector<Property> properties = csv_format().read_properties;
  std::erase_if(properties,
                [&](const Property& property) { return std::ranges::count(names, property.name) > 0; });
  return properties;
}

}  // namespace sig
