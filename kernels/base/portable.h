#pragma once

// Marks a function that both backends compile, so that they share one statement of the maths.
#ifdef __CUDACC__
#define SIG_PORTABLE __host__ __device__ inline
#else
#define SIG_PORTABLE inline
#endif

// An array stays in a GPU's registers only if the loops over it are unrolled.
#ifdef __CUDA_ARCH__
#define SIG_UNROLL _Pragma("unroll")
#else
#define SIG_UNROLL
#endif
