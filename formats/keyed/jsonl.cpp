#include "formats/keyed/jsonl.h"

#include "formats/csv/csv.h"
#include "formats/csv/read/reader.h"
#include "formats/csv/write/writer.h"

namespace sig {

FileFormat jsonl_format() {
  FileFormat format = csv_format();
  format.name = "jsonl";
  format.media_type = "text/x-ndjson";
  format.extensions = {".jsonl", ".ndjson"};
  format.read_properties = table_properties_without({"separator", "decimal", "header"});
  format.make_reader = [](const Settings& settings, const ReadContext& context) {
    csv::Options options = csv::read_options(settings);
    options.decimal = '.';
    return csv::make_table_reader(std::move(options), csv::LineSyntax::json, settings.integer("threads"),
                                  context);
  };
  std::erase_if(format.write_properties, [](const Property& property) { return property.name == "style"; });
  format.make_writer = csv::make_json_writer;
  return format;
}

}  // namespace sig
