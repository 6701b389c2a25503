#include "formats/hdf5/format.h"
#include "kernels/base/error.h"

namespace sig::hdf5 {
namespace {

[[noreturn]] void refuse() {
  throw Error("this build has no HDF5; install libhdf5-dev, or conda-forge's hdf5, and build it again");
}

}  // namespace

void set_functions(FileFormat& format) {
  format.list_streams = [](const Settings&, const ReadContext&) -> std::vector<StreamInfo> { refuse(); };
  format.make_reader = [](const Settings&, const ReadContext&) -> std::unique_ptr<Reader> { refuse(); };
  format.make_writer = [](const Settings&, const Schema&, const WriteContext&) -> std::unique_ptr<Writer> {
    refuse();
  };
}

}  // namespace sig::hdf5
