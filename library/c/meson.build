c_sources = files(
  'call.cpp',
  'context.cpp',
  'dlpack.cpp',
  'tables.cpp',

  'points.cpp',

  'regrid.cpp',
  '../arrays/array_regridder.cpp',
  '../arrays/regrid_points.cpp',

  'resample.cpp',
  '../arrays/array_resampler.cpp',
  '../arrays/array_rows.cpp',
  '../arrays/host_signal.cpp',
  '../arrays/pieces.cpp',
  '../arrays/resample_job.cpp',
)

cpp.has_header('dlpack/dlpack.h', required: true)
c_options = {'dependencies': [arrays_dep, library_dep, tables_dep, unwinder_dep], 'override_options': glue_options}
if get_option('wheel')
  # The module then holds the library, and has none to find.
  libgst_sig_dep = declare_dependency(link_with: static_library('gst-sig', c_sources, kwargs: c_options),
    link_args: '-Wl,--exclude-libs,ALL', include_directories: '../include')
  subdir_done()
endif

export_args = '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map'
c_library_options = {'link_depends': files('exports.map'), 'link_language': 'cpp', 'version': '0.0.0', 'install': true}
libgst_sig = shared_library('gst-sig', c_sources, link_args: export_args, kwargs: c_options + c_library_options)
libgst_sig_dep = declare_dependency(link_with: libgst_sig, include_directories: '../include')

install_headers('../include/gst-sig.h')
pkgconfig = import('pkgconfig')
pkgconfig_libs = ['-L${libdir}', library_rpath != '' ? '-Wl,-rpath,${libdir}' : []]
pkgconfig.generate(name: 'gst-sig', description: 'Resampling of DLPack tensors, on the CPU or a CUDA GPU',
  libraries: [pkgconfig_libs, '-lgst-sig'])
meson.override_dependency('gst-sig', libgst_sig_dep)
