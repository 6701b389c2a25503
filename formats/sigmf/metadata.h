#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/base/rational.h"

// The JSON of a SigMF recording.
namespace sig::sigmf {

// Bytes of the data file that are no samples, before the sample `start`.
struct Header {
  int64_t start;
  int64_t bytes;
};

// What a reader needs of the metadata.
struct Description {
  std::string datatype;
  int64_t channels = 1;
  std::optional<Rational> rate;
  std::string dataset;  // The data file's name, if it is not the usual one.
  std::string sha512;
  std::vector<Header> headers;  // In order.
  int64_t trailing_bytes = 0;
  int64_t last_start = 0;  // Of any capture or annotation, from the start of the data.
  std::string json;        // All the metadata, in ASCII.
};

// Throws Error for text that is no SigMF metadata.
Description read_metadata(const std::string& text);

// How the samples that were written relate to those of the source.
struct Result {
  std::string datatype;
  int64_t channels = 1;
  int64_t samples = 0;
  std::optional<double> rate;
  long double ratio = 1;        // Samples of the result for each of the source.
  long double first = 0;        // Where the first sample lies, in samples of the source.
  long double source_rate = 0;  // 0 if it is not known.
  std::optional<Int128> start;  // In nanoseconds since 1970, for a source that has dates and no metadata.
};

// `source` is Description::json, or empty. Captures and annotations move with the samples, and those outside
// the result are left out. All other metadata stays, but for what describes the old data file's bytes.
std::string write_metadata(const std::string& source, const Result& result);

}  // namespace sig::sigmf
