#include "formats/arrow/batch_file.h"

#include <algorithm>

namespace sig::arrow {

int64_t BatchFile::store(const Data& batch) {
  const int64_t place = file_.size();
  send(batch);
  flush();
  return place;
}

Data BatchFile::load(int64_t place) {
  drop_received();
  next_ = place;
  return receive_data();
}

void BatchFile::send_now(std::string_view bytes) { file_.append(bytes.data(), bytes.size()); }

size_t BatchFile::receive_some(void* into, size_t size) {
  size = std::min<size_t>(size, file_.size() - next_);
  file_.read(next_, into, size);
  next_ += static_cast<int64_t>(size);
  return size;
}

}  // namespace sig::arrow
