#pragma once

#include <deque>
#include <string>
#include <vector>

#include "pipelines/command/files.h"
#include "pipelines/command/launch.h"

namespace sig::command {

// The stock elements take a file that is cut off or empty for a whole one, and write a header that they
// cannot finish. This watches a pipeline for such things, and must outlive its run.
class AudioWatch {
 public:
  // Throws Error for what shows before the run.
  AudioWatch(const Pipeline& pipeline, const Plan& plan, const Inputs& inputs, const Output* output);
  AudioWatch(const AudioWatch&) = delete;
  AudioWatch& operator=(const AudioWatch&) = delete;
  ~AudioWatch();

  // Throws Error unless the run, which has ended, was whole.
  void check() const;

 private:
  // What has left the decoder of one input.
  struct Decoded {
    void note(GstPad* pad, GstBuffer* buffer);

    std::string name;
    size_t frame_bytes = 0;
    int64_t rows = 0;
    int64_t claimed_rows = 0;
  };

  void watch_input(const std::vector<Stage>& branch, const Input& input);
  void watch_output(const Stage& writer, const Output& output);

  const Pipeline& pipeline_;
  std::deque<Decoded> decoded_;
  std::string subject_;  // What a result with no rows is blamed on.
  const Output* wav_output_ = nullptr;
  bool reads_all_ = true;  // A live result may be whole before all of its inputs have ended.
  bool wrote_nothing_ = false;
};

}  // namespace sig::command
