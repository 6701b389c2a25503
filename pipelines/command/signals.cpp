#include "pipelines/command/signals.h"

#include <unistd.h>

#include <csignal>
#include <mutex>
#include <thread>
#include <utility>

namespace sig::command {
namespace {

struct Watch {
  std::mutex mutex;
  std::string unfinished_file;
  std::function<void()> on_interrupt;
};

// Never destroyed, because its thread outlives main.
Watch& watch() {
  static auto* state = new Watch;
  return *state;
}

// A thread of its own, so that a signal takes effect whatever the others are blocked in.
void wait_for(sigset_t signals) {
  int number = 0;
  while (sigwait(&signals, &number) == 0) {
    const std::lock_guard lock(watch().mutex);
    if (number != SIGHUP && watch().on_interrupt) {
      std::exchange(watch().on_interrupt, nullptr)();
      continue;
    }
    if (!watch().unfinished_file.empty()) unlink(watch().unfinished_file.c_str());
    // Dying of the signal, not exiting, is what stops a shell's loop.
    std::signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
    std::raise(number);
    _exit(128 + number);  // A container's first process survives its own signals.
  }
}

}  // namespace

void watch_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction hangup = {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // nohup ignores it.
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(wait_for, signals).detach();
}

void change_unfinished_file(const std::function<std::string()>& change) {
  const std::lock_guard lock(watch().mutex);
  watch().unfinished_file = change();
}

OnInterrupt::OnInterrupt(std::function<void()> action) {
  const std::lock_guard lock(watch().mutex);
  watch().on_interrupt = std::move(action);
}

OnInterrupt::~OnInterrupt() {
  const std::lock_guard lock(watch().mutex);
  watch().on_interrupt = nullptr;
}

}  // namespace sig::command
