gsl_dep = dependency('gsl', required: get_option('tests'), include_type: 'system')
soxr_dep = dependency('soxr', required: get_option('tests'), include_type: 'system')
# FLANN's headers need only LZ4, where its package would link HDF5 and MPI.
lz4_dep = dependency('liblz4', required: get_option('tests'), include_type: 'system')
has_peers = (cpp.has_header('flann/flann.hpp', required: get_option('tests'))
  and cpp.has_header('nanoflann.hpp', required: get_option('tests')))
if not gsl_dep.found() or not soxr_dep.found() or not lz4_dep.found() or not has_peers
  subdir_done()
endif

benchmark_sources = files('benchmark.cpp', 'knn.cpp', 'live.cpp', 'main.cpp', 'neighbour_peers.cpp',
  'regrid.cpp', 'sinc.cpp')
benchmark_args = ['-DSIG_PLUGIN_DIR="@0@"'.format(plugin_dir)]
benchmark_sources += files('choice.cpp', 'sweep.cpp', 'sweep_rig.cpp')
benchmark_sources += files('files.cpp')
if has_cuda
  benchmark_sources += files('device.cpp', 'device_jobs.cpp', 'device_points.cpp', 'pipeline.cpp')
  benchmark_args += '-DSIG_HAS_CUDA'
endif

benchmark('speed',
  executable('gst-sig-benchmark', benchmark_sources,
    cpp_args: benchmark_args,
    dependencies: [elements_dep, reference_dep, gsl_dep, lz4_dep, soxr_dep]),
  depends: [plugin, command],
  timeout: 1800)
