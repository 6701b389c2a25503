#include "formats/parquet/parquet.h"

#include "formats/arrow/reader.h"
#include "formats/parquet/helper_reader.h"
#include "formats/parquet/helper_writer.h"

namespace sig {
namespace {

FileFormat helper_format(const std::string& name, std::string media_type,
                         std::vector<std::string> extensions) {
  FileFormat format;
  format.name = name;
  format.media_type = std::move(media_type);
  format.extensions = std::move(extensions);
  format.read_properties = arrow::read_properties();
  format.check_read = arrow::check_read;
  format.make_reader = [name](const Settings& settings, const ReadContext& context) {
    return arrow::make_helper_reader(name, settings, context);
  };
  format.make_writer = [name](const Settings& /*settings*/, const Schema& schema,
                              const WriteContext& context) {
    return arrow::make_helper_writer(name, schema, context);
  };
  return format;
}

}  // namespace

FileFormat parquet_format() {
  return helper_format("parquet", "application/vnd.apache.parquet", {".parquet"});
}

FileFormat arrow_format() {
  return helper_format("arrow", "application/vnd.apache.arrow.file", {".arrow", ".feather"});
}

}  // namespace sig
