// The build for ThreadSanitizer finds this folder ahead of oneTBB, which hands tasks over in code that the
// sanitizer cannot see. Here each task is a plain thread, so it sees every start and every wait.
#pragma once

namespace tbb::info {

// The same on every machine, so that work is shared even on one core. Sinc gathers more from eight on.
inline int default_concurrency() { return 8; }

}  // namespace tbb::info
