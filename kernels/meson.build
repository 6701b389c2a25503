kernels_sources = files(
  'base/bytes.cpp',
  'base/format.cpp',
  'base/rational.cpp',
  'base/rows.cpp',
  'base/sample_type.cpp',
)
kernels_deps = [fmt_dep, dependency('threads'), dependency('tbb', include_type: 'system')]

kernels_dep = declare_dependency(
  link_with: static_library('sigkernels', kernels_sources,
    include_directories: root_include, dependencies: kernels_deps),
  include_directories: root_include,
  dependencies: kernels_deps)
