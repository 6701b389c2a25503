#include "pipelines/command/signals.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

namespace sig::command {
namespace {

// `timeout` and systemd send two signals at once, which are one request.
constexpr std::chrono::milliseconds kSameRequest{100};

struct Watch {
  int signals = -1;  // A signalfd.
  std::mutex mutex;
  HiddenFiles hidden_files;
  std::function<bool()> on_interrupt;
  std::optional<std::chrono::steady_clock::time_point> interrupted_at;
};

// Never destroyed, because its thread outlives main.
Watch& watch() {
  static auto* state = new Watch;
  return *state;
}

// Re-raises the signal, because a shell stops its loop only if the child died of the signal.
[[noreturn]] void die_of(int number) {
  for (const std::string& path : watch().hidden_files) unlink(path.c_str());
  sigset_t signal;
  sigemptyset(&signal);
  sigaddset(&signal, number);
  std::signal(number, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &signal, nullptr);
  std::raise(number);
  _exit(128 + number);  // A container's first process survives its own signals.
}

// The caller holds the mutex.
void act_on_signals() {
  for (signalfd_siginfo signal{}; read(watch().signals, &signal, sizeof signal) > 0;) {
    const auto number = static_cast<int>(signal.ssi_signo);
    const auto now = std::chrono::steady_clock::now();
    if (const auto first = watch().interrupted_at) {
      // A lost connection brings SIGHUP from both the kernel and the shell.
      if (number != SIGHUP && now - *first > kSameRequest) die_of(number);
    } else if (watch().on_interrupt && watch().on_interrupt()) {
      watch().interrupted_at = now;
    } else {
      die_of(number);
    }
  }
}

// Runs on its own thread, so that a signal takes effect even while the other threads are blocked.
void wait_for_signals() {
  for (pollfd signals = {watch().signals, POLLIN, 0}; poll(&signals, 1, -1) >= 0 || errno == EINTR;) {
    const std::lock_guard lock(watch().mutex);
    act_on_signals();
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
  watch().signals = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
  if (watch().signals < 0)
    throw std::system_error(errno, std::generic_category(), "cannot watch for signals");
  std::thread(wait_for_signals).detach();
}

void change_hidden_files(const std::function<void(HiddenFiles&)>& change) {
  const std::lock_guard lock(watch().mutex);
  // Ctrl-C also kills the program that feeds a pipe, and the truncated result must not be committed.
  act_on_signals();
  change(watch().hidden_files);
}

bool was_interrupted() {
  const std::lock_guard lock(watch().mutex);
  act_on_signals();
  return watch().interrupted_at.has_value();
}

OnInterrupt::OnInterrupt(std::function<bool()> action) {
  const std::lock_guard lock(watch().mutex);
  watch().on_interrupt = std::move(action);
}

OnInterrupt::~OnInterrupt() {
  const std::lock_guard lock(watch().mutex);
  watch().on_interrupt = nullptr;
}

}  // namespace sig::command
