#include "formats/hdf5/trial.h"

#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <memory>

#include "formats/hdf5/dataset.h"

namespace sig::hdf5 {
namespace {

// In memory that the child shares with its parent.
struct TrialState {
  std::array<char, 256> dataset;
  int64_t step_seconds;
  volatile sig_atomic_t signal;
  bool has_ended;
};

TrialState* own_trial = nullptr;  // Set only in the child.

void end_trial(int signal) {
  own_trial->signal = signal;
  _exit(0);
}

[[noreturn]] void be_child(TrialState& state, const std::function<void()>& body) noexcept {
  own_trial = &state;
  forget_lock();
  close(STDERR_FILENO);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF, SIGALRM}) {
    static_cast<void>(std::signal(signal, end_trial));
    sigaddset(&signals, signal);
  }
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  try {
    start_step("");
    body();
    state.has_ended = true;
  } catch (...) {
    state.has_ended = true;
  }
  _exit(0);
}

}  // namespace

void start_step(const std::string& dataset) {
  if (own_trial == nullptr) return;
  own_trial->dataset[dataset.copy(own_trial->dataset.data(), own_trial->dataset.size() - 1)] = '\0';
  const itimerval limit{{}, {own_trial->step_seconds, 0}};
  setitimer(ITIMER_PROF, &limit, nullptr);
  // A child that only waits, for a slow disk or for a lock of another thread, shows nothing about the file.
  alarm(10 * own_trial->step_seconds);
}

void run_trial(int64_t file_size, const std::function<void()>& body) {
  void* memory = mmap(nullptr, sizeof(TrialState), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  const std::unique_ptr<TrialState, void (*)(TrialState*)> state(
      static_cast<TrialState*>(memory), [](TrialState* own) { munmap(own, sizeof *own); });
  state->step_seconds = 2 + std::min<int64_t>(file_size >> 22, 60);
  auto lock = lock_library();
  const pid_t child = fork();
  if (child == 0) be_child(*state, body);
  lock.unlock();
  // Where no process can be started, the file is read without a trial.
  while (child > 0 && waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
  if (child < 0 || state->has_ended || state->signal == SIGALRM) return;
  const auto refuse = [&] {
    throw Error("the file is damaged, so that libhdf5 {}",
                state->signal == SIGPROF ? "never ends" : "crashes");
  };
  state->dataset[0] == '\0' ? refuse() : in_dataset(state->dataset.data(), refuse);
}

}  // namespace sig::hdf5
