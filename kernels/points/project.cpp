#include "kernels/points/project.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/points/project.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/points/project-inl.h"

#if HWY_ONCE
namespace sig::cpu {

HWY_EXPORT(project_row);

void project(const BinTree& tree, const float* centred, float* place) {
  HWY_DYNAMIC_DISPATCH(project_row)(tree, centred, place);
}

}  // namespace sig::cpu
#endif
