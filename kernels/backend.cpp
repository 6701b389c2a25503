#include "kernels/backend.h"

namespace sig {

std::vector<std::string> describe_backends() {
  std::vector<std::string> lines = describe_gpus();
  lines.insert(lines.begin(), make_cpu_backend(0)->describe());
  return lines;
}

}  // namespace sig
