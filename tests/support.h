#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "kernels/base/reporter.h"
#include "kernels/base/rows.h"

namespace sig::test {

// Keeps what a job reports.
struct Notes : Reporter {
  void warn(const std::string& text) override { warnings += text + "\n"; }
  void summarize(const std::string& text) override { summary += text + "\n"; }

  std::string warnings;
  std::string summary;
};

template <class T>
Bytes bytes_of(const std::vector<T>& values) {
  Bytes bytes = allocate_bytes(values.size() * sizeof(T));
  std::ranges::copy(values, bytes.as<T>().begin());
  return bytes;
}

// The values of all `buffers`, one after another.
template <class T>
std::vector<T> values_of(const std::vector<Rows>& buffers) {
  std::vector<T> values;
  for (const Rows& rows : buffers) std::ranges::copy(rows.values.as<const T>(), std::back_inserter(values));
  return values;
}

}  // namespace sig::test
