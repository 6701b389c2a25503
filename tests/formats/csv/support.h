#pragma once

#include <gmock/gmock.h>

#include <map>
#include <string>

#include "kernels/base/settings.h"
#include "tests/formats/memory_io.h"
#include "tests/support.h"

namespace sig::test {

using Flags = std::map<std::string, Property::Value>;

struct How {
  Flags flags = {};
  ReadHint hint = ReadHint::resample;
  Access access = Access::file();
};

// All that the reader gives for one file.
struct Read : Notes {
  Schema schema;
  std::vector<Rows> buffers;

  [[nodiscard]] std::vector<int64_t> times() const;
  [[nodiscard]] std::vector<int64_t> lines() const;
  [[nodiscard]] std::string text(const Flags& flags = {}) const;
};

Settings read_settings(const Flags& flags);
Read read(const std::string& bytes, const How& how = {});
std::string write(const Schema& schema, const std::vector<Rows>& buffers, const Flags& flags = {});

// The message of the Error that reading throws, or "no error".
std::string error_of(const std::string& bytes, const How& how = {});

// The table as read, in plain style.
std::string plain(const std::string& bytes, const How& how = {});

}  // namespace sig::test
