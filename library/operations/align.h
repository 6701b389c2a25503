#pragma once

#include "kernels/align/aligner.h"
#include "kernels/base/settings.h"
#include "kernels/run/runner.h"

// The properties of align, and how they become the Aligner's options.
namespace sig {

std::vector<Property> align_properties();
// Those that each input has for itself.
const std::vector<Property>& align_input_properties();

// Parses the options that do not depend on the inputs. Throws UsageError.
AlignOptions parse_align_options(const Settings& settings);
// Throws UsageError for wrong settings of one input.
void check_align_input(const Settings& own);
// In seconds.
Rational time_offset_of(const Settings& own);

// `file` is empty for an input that is none, and `place` counts from 1. `own` holds align_input_properties().
InputDescription describe_align_input(const Settings& settings, const Settings& own, Schema schema,
                                      const std::string& file, size_t place, Reporter& reporter);

// Warns where the inputs' times may not be on one clock, or are lost.
void warn_of_align_inputs(std::span<const InputDescription> inputs, Reporter& reporter);

// Parses all options but `output-type`. With `lacks_inputs`, `column-method` may name columns that are
// absent.
AlignOptions fit_align_options(Settings settings, std::span<const InputDescription> inputs,
                               bool lacks_inputs);

// Runs the Aligner's jobs at once, and passes its rows to a sink.
class DirectOutput final : public Output {
 public:
  DirectOutput(Backend& backend, RowSink& sink) : backend_(backend), sink_(sink) {}

  void set_schema(const Schema& schema) override { sink_.set_schema(schema); }
  Bytes allocate(size_t size) override { return backend_.allocator()(size); }
  [[nodiscard]] bool runs_on_cpu() const override { return !backend_.is_asynchronous(); }
  JobStats run(Job job) override { return backend_.start(std::move(job))->wait(); }
  void submit(Job job, Finish finish) override { push(finish(run(std::move(job)))); }
  void send(Finish finish) override { push(finish({})); }

 private:
  void push(std::vector<Rows> results) {
    for (Rows& rows : results) sink_.push(std::move(rows));
  }

  Backend& backend_;
  RowSink& sink_;
};

}  // namespace sig
