# Only libgst-sig needs these.
arrays_sources = files(
  '../cpu/strided_copy.cpp',
  'array.cpp',
  'array_call.cpp',
  'array_copy.cpp',
  'device_filter.cpp',
  'device_gap_limits.cpp',
  'device_interpolator.cpp',
  'device_resampler.cpp',
  'array_deformer.cpp',
  'array_index.cpp',
  'kept_backend.cpp',
  'device_stage.cpp',
)
arrays_dep = declare_dependency(
  link_with: static_library('sigarrays', arrays_sources, dependencies: kernels_dep),
  dependencies: kernels_dep)
