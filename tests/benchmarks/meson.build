gsl_dep = dependency('gsl', include_type: 'system')
soxr_dep = dependency('soxr', include_type: 'system')
# FLANN's headers need only LZ4, where its package would link HDF5 and MPI.
lz4_dep = dependency('liblz4', include_type: 'system')
cpp.has_header('flann/flann.hpp', required: true)
cpp.has_header('nanoflann.hpp', required: true)

benchmark_sources = files('benchmark.cpp', 'knn.cpp', 'live.cpp', 'main.cpp', 'neighbour_peers.cpp',
  'regrid.cpp', 'sinc.cpp')
benchmark_args = ['-DSIG_PLUGIN_DIR="@0@"'.format(plugin_dir)]
benchmark_sources += files('choice.cpp', 'sweep.cpp', 'sweep_rig.cpp')
benchmark_sources += files('files.cpp', 'pipeline.cpp')
if has_cuda
  benchmark_sources += files('device.cpp', 'device_jobs.cpp', 'device_points.cpp')
  benchmark_args += '-DSIG_HAS_CUDA'
endif

benchmark('speed',
  executable('gst-sig-benchmark', benchmark_sources,
    override_options: ['unity=off'],
    cpp_args: benchmark_args,
    dependencies: [elements_dep, reference_dep, gsl_dep, lz4_dep, soxr_dep]),
  depends: [plugin, command],
  timeout: 1800)
