#include "pipelines/command/serial.h"

#include <glib.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "kernels/base/error.h"

namespace sig::command {

RawMode::RawMode(int descriptor, const std::string& name) : descriptor_(descriptor) {
  termios before = {};
  if (tcgetattr(descriptor, &before) != 0 || tcgetsid(descriptor) == getsid(0)) return;
  termios raw = before;
  cfmakeraw(&raw);
  raw.c_cflag = before.c_cflag | CREAD;
  raw.c_oflag = before.c_oflag;
  if (tcsetattr(descriptor, TCSANOW, &raw) != 0) throw Error("{}: {}", name, g_strerror(errno));
  before_ = before;
}

RawMode::~RawMode() {
  if (before_) tcsetattr(descriptor_, TCSANOW, &*before_);
}

bool has_hung_up(int descriptor) {
  struct stat status = {};
  pollfd state = {descriptor, 0, 0};
  return fstat(descriptor, &status) == 0 && S_ISCHR(status.st_mode) && poll(&state, 1, 0) == 1 &&
         (state.revents & POLLHUP) != 0;
}

}  // namespace sig::command
