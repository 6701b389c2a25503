#pragma once

#include <memory>
#include <string>

#include "kernels/base/sample_type.h"

namespace sig::benchmark {

// One point of the sweep.
struct SweepCase {
  enum class Job : uint8_t { regrid, stamped, regular };
  // What is done to one stamp in a hundred.
  enum class Fault : uint8_t { none, swapped, repeated };

  Job job;
  std::string method;
  int64_t columns;
  int64_t out = 11;  // Rows or points out for `in`.
  int64_t in = 10;
  SampleType type = {Scalar::f32};
  size_t buffer_bytes = 0;  // Of the larger side. With 0, as the parsers choose.
  bool has_missing = false;
  bool has_inline_knots = false;
  Fault fault = Fault::none;
  std::string properties = {};
};

// Where a case runs. `core` is one thread of the CPU, timed by its own clock, which suits a busy machine.
enum class SweepBackend : uint8_t { cpu, cuda, core };

// Pushes a known signal through the element of a case. Every call throws Error if the output is wrong.
class SweepRig {
 public:
  SweepRig(SweepCase point, SweepBackend backend);
  ~SweepRig();

  // Bytes in plus out for each second, over about `seconds` of a stream that is under way. The time includes
  // making the buffers and writing their stamps.
  double steady_speed(double seconds);
  // The time of a whole stream.
  double seconds_for(int64_t buffers);

 private:
  class Signal;
  class Run;

  void prepare(const Run& run);

  SweepCase case_;
  SweepBackend backend_;
  std::unique_ptr<Signal> signal_;
};

}  // namespace sig::benchmark
