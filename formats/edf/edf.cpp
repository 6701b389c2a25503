#include "formats/edf/edf.h"

#include "formats/arrow/reader.h"
#include "formats/edf/reader.h"
#include "formats/edf/writer.h"
#include "formats/table/selecting_reader.h"
#include "kernels/base/words.h"

namespace sig {
namespace {

template <bool kIsBdf>
FileFormat biosignal_format() {
  FileFormat format;
  format.name = kIsBdf ? "bdf" : "edf";
  format.media_type = "application/x-" + format.name;
  format.extensions = {"." + format.name};
  format.read_properties = arrow::read_properties();
  std::erase_if(format.read_properties, [](const Property& property) {
    return !lists(" input-rate timezone threads ", property.name);
  });
  format.read_properties.push_back(stream_property());
  format.read_properties.push_back(
      Property::flag("elapsed", "Give the times of EDF or BDF as seconds from its start, and not as dates"));
  format.check_read = arrow::check_read;
  format = with_selection(format);
  // The reader applies the selection itself, since annotations have text and signals do not.
  format.make_reader = edf::make_reader;
  format.list_streams = edf::list_streams;
  format.make_writer = [](const Settings& /*settings*/, const Schema& schema, const WriteContext& context) {
    return edf::make_writer(kIsBdf, schema, context);
  };
  return format;
}

}  // namespace

FileFormat edf_format() { return biosignal_format<false>(); }
FileFormat bdf_format() { return biosignal_format<true>(); }

}  // namespace sig
