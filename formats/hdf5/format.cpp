#include "formats/hdf5/format.h"

#include "formats/arrow/reader.h"

namespace sig {

FileFormat hdf5_format() {
  FileFormat format;
  format.name = "hdf5";
  format.media_type = "application/x-hdf5";
  format.extensions = {".h5", ".hdf5", ".hdf", ".nc"};
  format.read_properties = arrow::read_properties();
  format.read_properties.push_back(stream_property());
  format.check_read = arrow::check_read;
  format.opens_paths = true;
  format.holds_arrays = true;
  hdf5::set_functions(format);
  return format;
}

}  // namespace sig
