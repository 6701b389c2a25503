#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "kernels/base/diagnostic.h"
#include "pipelines/command/files.h"
#include "pipelines/command/output.h"
#include "pipelines/command/progress.h"
#include "pipelines/command/progress_bar.h"
#include "pipelines/command/request.h"
#include "pipelines/command/signals.h"

namespace sig::command {

// The phrases of the closing summary, by Stage::label() of the element that posted them.
using Summary = std::map<std::string, std::vector<Diagnostic>>;

// Runs a pipeline, and stops it on destruction. While a Player exists, a signal such as SIGINT ends the live
// inputs, if there are any, instead of the process.
class Player {
 public:
  // `output` is null for a verb that only reads.
  Player(const Pipeline& pipeline, const Request& request, const Inputs& inputs, Output* output);
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  ~Player();

  // Plays to the end, prints the warnings, and throws the first error.
  Summary play();

 private:
  // These two run on the thread that posts the message or receives the signal.
  void note_at_once(GstMessage* message);
  bool interrupt();

  void give_name(GstElement* source);
  void mark_cut_off_ends(GstElement* source);
  void note(GstMessage* message, Summary& summary);
  [[nodiscard]] bool may_be_live() const;
  [[nodiscard]] bool is_hang_up(GstMessage* error) const;
  [[nodiscard]] Diagnostic diagnose(GstMessage* message) const;
  void drain_after(GstMessage* error);
  void end_live_inputs();

  const Pipeline& pipeline_;
  const Request& request_;
  const Inputs& inputs_;
  Output* output_;
  Owned<GstBus> bus_;
  Progress progress_;
  ProgressBar bar_;
  std::deque<std::atomic<bool>> may_be_live_;  // For each input. A pipe may turn out to carry a file.
  std::atomic<bool> has_read_failed_ = false;
  std::vector<std::jthread> senders_;  // Threads that send EOS, which can block.
  std::optional<OnInterrupt> on_interrupt_;
};

}  // namespace sig::command
