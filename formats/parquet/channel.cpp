#include "formats/parquet/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

namespace sig::arrow {

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

void Channel::send_now(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return;
    if (count > 0) bytes.remove_prefix(count);
  }
}

size_t Channel::receive_some(void* into, size_t size) {
  for (;;) {
    const ssize_t count = recv(socket_.get(), into, size, 0);
    if (count > 0) return count;
    if (count == 0 || errno != EINTR) throw Closed();
  }
}

}  // namespace sig::arrow
