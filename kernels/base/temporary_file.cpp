#include "kernels/base/temporary_file.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "kernels/base/error.h"
#include "kernels/base/unnamed_file.h"

namespace sig {

void TemporaryFile::fail() const {
  throw Error("{} cannot wait in a temporary file: {}; the variable TMPDIR names its folder", content_,
              std::generic_category().message(errno));
}

void TemporaryFile::open() {
  const int descriptor = open_unnamed_file();
  if (descriptor < 0) fail();
  file_.reset(fdopen(descriptor, "w+b"));
  if (!file_) fail();
}

void TemporaryFile::append(const void* data, size_t size) {
  if (!file_) open();
  if (std::fwrite(data, 1, size, file_.get()) != size) fail();
  size_ += static_cast<int64_t>(size);
}

void TemporaryFile::read(int64_t offset, void* data, size_t size) const {
  if (std::fflush(file_.get()) != 0 ||
      pread(fileno(file_.get()), data, size, offset) != static_cast<ssize_t>(size))
    fail();
}

}  // namespace sig
