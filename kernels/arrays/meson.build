# Views of arrays and copies between them, which the file formats use too.
array_views_dep = declare_dependency(
  link_with: static_library('sigarrayviews', '../cpu/strided_copy.cpp', 'array.cpp', 'array_copy.cpp',
    dependencies: kernels_dep),
  dependencies: kernels_dep)

# Only libgst-sig needs these.
arrays_sources = files(
  'array_call.cpp',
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
  link_with: static_library('sigarrays', arrays_sources, dependencies: array_views_dep),
  dependencies: array_views_dep)
