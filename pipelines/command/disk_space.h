#pragma once

#include "pipelines/command/output.h"
#include "pipelines/command/progress.h"

namespace sig::command {

// Stops the pipeline with an error once its result is bound to outgrow its disk or the limit on file size.
void guard_disk_space(const Pipeline& pipeline, const Output& output, Progress& progress);

}  // namespace sig::command
