#include <gtest/gtest.h>

#include <utility>

#include "elements/core/element.h"
#include "kernels/align/aligner.h"
#include "tests/scratch.h"
#include "tests/support.h"

namespace sig::test {
namespace {

// A flush stops the stream while a new pad's columns are being announced.
TEST(AlignFlush, ANewInputLeavesTheFiguresReadable) {
  struct Stopping : Output {
    void set_schema(const Schema& /*schema*/) override {
      if (std::exchange(has_format, true)) throw Stopped{GST_FLOW_FLUSHING};
    }
    Bytes allocate(size_t size) override { return allocate_bytes(size); }
    JobStats run(Job job) override { return backend->start(std::move(job))->wait(); }
    void submit(Job job, Finish finish) override { finish(run(std::move(job))); }
    void send(Finish finish) override { finish({}); }

    bool has_format = false;
    std::unique_ptr<Backend> backend = make_cpu_backend(1);
  } output;
  InputDescription input;
  input.schema.type = {Scalar::f32};
  input.schema.columns = 1;
  input.schema.time.rate = 1;
  input.schema.time.timing = Timing::regular;
  AlignOptions options;
  options.resample.method = Method::linear;
  Notes notes;
  Aligner aligner({output, notes}, {input}, options, 0);
  Rows rows;
  rows.count = 1000;
  rows.values = bytes_of(counting<float>(1000));
  aligner.feed(0, rows, 0);
  EXPECT_THROW(aligner.renew({}, input, 0), Stopped);
  EXPECT_EQ(aligner.stats().rows_in, 1000);
}

}  // namespace
}  // namespace sig::test
