gsl_dep = dependency('gsl', required: get_option('tests'), include_type: 'system')
soxr_dep = dependency('soxr', required: get_option('tests'), include_type: 'system')
if not gsl_dep.found() or not soxr_dep.found()
  subdir_done()
endif

benchmark_sources = files('benchmark.cpp', 'live.cpp', 'main.cpp', 'regrid.cpp', 'sinc.cpp')
benchmark_args = ['-DSIG_PLUGIN_DIR="@0@"'.format(plugin_dir)]
if has_cuda
  benchmark_sources += files('device.cpp', 'device_points.cpp', 'pipeline.cpp')
  benchmark_args += '-DSIG_HAS_CUDA'
endif

benchmark('speed',
  executable('gst-sig-benchmark', benchmark_sources,
    cpp_args: benchmark_args,
    dependencies: [elements_dep, reference_dep, gsl_dep, soxr_dep]),
  depends: plugin,
  timeout: 1800)
