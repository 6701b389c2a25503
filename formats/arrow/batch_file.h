#pragma once

#include "formats/arrow/wire.h"
#include "kernels/base/temporary_file.h"

namespace sig::arrow {

// Keeps batches in a temporary file. Its methods throw Error.
class BatchFile final : private Wire {
 public:
  BatchFile() : Wire({}) {}

  // Returns the batch's place, for load().
  int64_t store(const Data& batch);
  Data load(int64_t place);

 private:
  void send_now(std::string_view bytes) override;
  size_t receive_some(void* into, size_t size) override;

  TemporaryFile file_{"the rows"};
  int64_t next_ = 0;  // Where reading goes on.
};

}  // namespace sig::arrow
