#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "formats/io/read_hint.h"
#include "kernels/base/settings.h"
#include "kernels/run/row_cost.h"
#include "kernels/run/stream.h"

namespace sig {

// What an Operation may ask of the front end that runs it.
class Caller {
 public:
  virtual ~Caller() = default;

  // Returns the present values of the operation's properties and of common_properties().
  [[nodiscard]] virtual Settings current_settings() const = 0;

  // What the consumer of the result prefers, where the settings leave it open.
  [[nodiscard]] virtual SampleType preferred_type(SampleType natural) const { return natural; }
  [[nodiscard]] virtual std::optional<Rational> preferred_rate(const Schema& /*input*/) const {
    return std::nullopt;
  }
  // Throws Error if the consumer cannot change to this sample type at this rate. Uneven times have no rate.
  virtual void check_output(SampleType /*type*/, const std::optional<Rational>& /*rate*/) const {}
  // Whether the rows become audio, and so must be regular at a whole rate.
  [[nodiscard]] virtual bool needs_audio_rate() const { return false; }
  // If the result goes to an audio file, the most bits that an integer sample has there.
  [[nodiscard]] virtual std::optional<int> audio_file_bits() const { return std::nullopt; }
  // The file that the rows come from, if it can be read again.
  [[nodiscard]] virtual std::optional<std::string> input_file() const { return std::nullopt; }

  // The setting `output-type`, else the preferred type.
  [[nodiscard]] SampleType output_type(SampleType natural) const;
};

// How far the output of a resampler has come, in ticks.
struct Reached {
  Rational last;                 // The time of its last row.
  std::optional<Rational> next;  // That of the row after it, if the rows are regular.
};

// Turns the settings of one verb, such as resample, into a Stream.
class Operation {
 public:
  // `caller` must outlive this and its streams.
  explicit Operation(const Caller& caller) : caller_(caller) {}
  virtual ~Operation() = default;

  // The hint for the reader upstream. If unset, the next operation downstream decides.
  [[nodiscard]] virtual std::optional<ReadHint> hint() const { return std::nullopt; }

  // Throws UsageError for settings that are wrong whatever the input holds.
  virtual void check(const Settings& /*settings*/) const {}

  // Called before each start(). Reads any files that the cost depends on, and returns the cost of a row for
  // `backend=auto`, or nothing if the work is light.
  virtual std::optional<RowCost> prepare(const Settings& /*settings*/, const Schema& /*input*/,
                                         Reporter& /*reporter*/) {
    return std::nullopt;
  }
  std::unique_ptr<Stream> start(const Settings& settings, Schema input, const StreamContext& context);

  // Settings of which only one may be given. While playing, a new value of one unsets the others.
  [[nodiscard]] virtual std::vector<std::string> alternatives() const { return {}; }
  // Moves the running `stream` on to new settings, and to what the caller now prefers. Returns false if that
  // takes a new stream. If it throws Error, the stream is unchanged.
  bool change(const Settings& settings, const Schema& input, Stream& stream, Reporter& reporter);
  // Makes the next stream go on from where another has stopped. It must be fed some earlier rows again.
  virtual void resume_at(const Reached& /*reached*/) {}
  // Call between signals. The next is treated as the settings say, even if the last was resumed.
  virtual void end_signal(Stream& /*stream*/) {}

 protected:
  [[nodiscard]] const Caller& caller() const { return caller_; }

  // The result's sample type, from start() on.
  [[nodiscard]] SampleType output_type() const { return output_type_; }

 private:
  virtual std::unique_ptr<Stream> make_stream(const Settings& settings, const Schema& input,
                                              const StreamContext& context) = 0;
  virtual bool change_stream(const Settings& /*settings*/, const Schema& /*input*/,
                             SampleType /*output_type*/, Stream& /*stream*/, Reporter& /*reporter*/) {
    return false;
  }

  const Caller& caller_;
  SampleType output_type_;
};

// The property `scale`, for the operations on signals.
Property scale_property();
// What that property decides. `is_audio_file` says that audio goes to an audio file.
bool keeps_full_scale(const Settings& settings, SampleType input, SampleType output, bool is_audio_file);

// The property `output-type`, and those of the backend.
std::vector<Property> common_properties();

}  // namespace sig
