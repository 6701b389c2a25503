#pragma once

#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>

namespace tbb {

struct static_partitioner {};

template <class F>
void parallel_for(int first, int end, const F& f, static_partitioner /*how*/) {
  task_group group;
  for (int i = first; i < end; ++i) {
    group.run([&f, i] {
      this_task_arena::thread_index = i;
      f(i);
    });
  }
  group.wait();
}

}  // namespace tbb
