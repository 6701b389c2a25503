#pragma once

#include <termios.h>

#include <optional>
#include <string>

namespace sig::command {

// While it lives, a serial device passes each byte on as it comes, unchanged, and echoes none to the sensor.
// Speed, parity and word size stay as they were set. Any other file, and the user's own terminal, is left
// alone.
class RawMode {
 public:
  RawMode(int descriptor, const std::string& name);
  RawMode(const RawMode&) = delete;
  RawMode& operator=(const RawMode&) = delete;
  ~RawMode();

 private:
  int descriptor_;
  std::optional<termios> before_;
};

// Whether `descriptor` is a device that has been unplugged, or whose other side has closed.
bool has_hung_up(int descriptor);

}  // namespace sig::command
