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
  void report(Diagnostic diagnostic) override {
    (diagnostic.code == Code::summary ? summary : warnings) += diagnostic.text(OptionStyle::flag) + "\n";
    if (diagnostic.code != Code::summary) codes.push_back(diagnostic.code);
  }

  std::vector<Code> codes;  // Of the warnings.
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
