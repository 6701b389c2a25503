kernels_sources = files(
  'backend.cpp',
  'base/bytes.cpp',
  'base/format.cpp',
  'base/rational.cpp',
  'base/rows.cpp',
  'base/sample_type.cpp',
  'cpu/backend.cpp',
  'cpu/convert.cpp',
  'cpu/fir.cpp',
  'cpu/moments.cpp',
  'cpu/regrid.cpp',
  'cpu/regrid_schedule.cpp',
  'cpu/resample.cpp',
  'cpu/threads.cpp',
  'plan/clock.cpp',
  'plan/fir_plan.cpp',
  'plan/grid.cpp',
  'plan/method.cpp',
  'plan/regrid_plan.cpp',
  'plan/sinc.cpp',
  'stream/assembler.cpp',
  'stream/binner.cpp',
  'stream/column_methods.cpp',
  'stream/converter.cpp',
  'stream/delivery.cpp',
  'stream/filter.cpp',
  'stream/fir_stage.cpp',
  'stream/interpolator.cpp',
  'stream/mend.cpp',
  'stream/merger.cpp',
  'stream/overlay.cpp',
  'stream/reach.cpp',
  'stream/regridder.cpp',
  'stream/rows_builder.cpp',
  'stream/regularizer.cpp',
  'stream/resampler.cpp',
  'stream/restamper.cpp',
  'stream/sampler.cpp',
  'stream/signal_columns.cpp',
  'stream/sorter.cpp',
  'stream/stamps/dejitterer.cpp',
  'stream/stamps/first_fit.cpp',
  'stream/stamps/jump_guard.cpp',
  'stream/stamps/tracker.cpp',
  'stream/steps.cpp',
  'stream/timetable.cpp',
  'stream/window.cpp',
)

# The kernels keep vectors in arrays, so their length must be known when compiling.
highway_dep = declare_dependency(
  dependencies: dependency('libhwy', include_type: 'system'),
  compile_args: '-DHWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)')
kernels_deps = [fmt_dep, highway_dep, dependency('threads'), dependency('tbb', include_type: 'system')]

subdir('cuda')

kernels_dep = declare_dependency(
  link_with: static_library('sigkernels', kernels_sources,
    # Nothing reads the floating-point flags, and keeping them exact stops loops from being vectorised.
    cpp_args: '-fno-trapping-math',
    include_directories: root_include, dependencies: kernels_deps),
  include_directories: root_include,
  dependencies: kernels_deps)
