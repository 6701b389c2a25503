#pragma once

#include "formats/file_format.h"

namespace sig {

// HDF5 and NetCDF-4.
FileFormat hdf5_format();

namespace hdf5 {

// Sets the functions that need libhdf5. In a build without its headers, they say what to install.
void set_functions(FileFormat& format);

}  // namespace hdf5
}  // namespace sig
