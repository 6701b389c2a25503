#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>

namespace sig {

// A file with no name in TMPDIR, which goes when it is closed. It is made at the first append().
class TemporaryFile {
 public:
  // `content` starts the message of an Error: "the groups' results".
  explicit TemporaryFile(std::string content) : content_(std::move(content)) {}

  [[nodiscard]] int64_t size() const { return size_; }
  void append(const void* data, size_t size);
  void read(int64_t offset, void* data, size_t size) const;

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  void open();
  [[noreturn]] void fail() const;

  std::string content_;
  std::unique_ptr<std::FILE, Close> file_;
  int64_t size_ = 0;
};

}  // namespace sig
