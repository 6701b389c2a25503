#pragma once

#include <cstdint>
#include <functional>
#include <string>

// libhdf5 crashes or loops for ever on some damaged files, above all in a dataset's layout and in the heap of
// strings. So a child process reads those parts first.
namespace sig::hdf5 {

// Runs `body` in a child process. Throws Error if it crashes there, or if one step computes for longer than a
// file of this size can need. An exception from `body` is dropped, since the caller will meet it again.
void run_trial(int64_t file_size, const std::function<void()>& body);

// Within a trial, starts a step in this dataset. Otherwise it does nothing.
void start_step(const std::string& dataset);

}  // namespace sig::hdf5
