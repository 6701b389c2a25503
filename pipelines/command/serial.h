#pragma once

#include <termios.h>

#include <optional>
#include <string>

namespace sig::command {

// Puts a serial device in raw mode for this object's lifetime: bytes arrive at once, unchanged, with no echo.
// Speed, parity and word size are kept. Other files, and the user's own terminal, are left alone.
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
