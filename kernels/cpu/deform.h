#pragma once

#include "kernels/backend.h"
#include "kernels/base/threads.h"

namespace sig::cpu {

template <class T>
void deform(Threads& threads, const DeformTask& task, const T* input, T* output);

}  // namespace sig::cpu
