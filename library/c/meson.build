c_sources = files(
  'call.cpp',
  'context.cpp',
  'dlpack.cpp',
  'tables.cpp',

  'points.cpp',

  'regrid.cpp',

  'resample.cpp',
  '../arrays/array_resampler.cpp',
  '../arrays/array_rows.cpp',
  '../arrays/host_signal.cpp',
  '../arrays/pieces.cpp',
  '../arrays/resample_job.cpp',
)

cpp.has_header('dlpack/dlpack.h', required: true)
libgst_sig = shared_library('gst-sig', c_sources,
  dependencies: [arrays_dep, library_dep, tables_dep],
  override_options: glue_options,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  link_depends: 'exports.map',
  link_language: 'cpp',
  version: '0.0.0',
  install: true)
libgst_sig_dep = declare_dependency(link_with: libgst_sig, include_directories: '../include')
