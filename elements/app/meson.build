# The few sources that it needs from other folders are compiled again. Their unity files would bring in every
# element and kernel.
app_borrowed_sources = files(
  '../../kernels/arrays/array.cpp',
  '../../kernels/arrays/array_copy.cpp',
  '../../kernels/base/bytes.cpp',
  '../../kernels/base/diagnostic.cpp',
  '../../kernels/base/log.cpp',
  '../../kernels/base/message.cpp',
  '../../kernels/base/pages.cpp',
  '../../kernels/base/rational.cpp',
  '../../kernels/base/rows.cpp',
  '../../kernels/base/sample_type.cpp',
  '../../kernels/base/schema.cpp',
  '../../kernels/base/threads.cpp',
  '../../kernels/cpu/strided_copy.cpp',
  '../../library/c/dlpack.cpp',
  '../core/allocator.cpp',
  '../core/buffer.cpp',
  '../core/caps.cpp',
  '../core/device_memory.cpp',
)
libgst_sig_app = shared_library('gst-sig-app', 'make.cpp', 'read.cpp', 'support.cpp', app_borrowed_sources,
  device_memory_sources,
  include_directories: root_include,
  dependencies: [kernels_deps, gst_dep, unwinder_dep],
  override_options: glue_options + ['unity_size=32'],
  # It cannot be unloaded, because its GTypes and its buffers point to its code.
  link_args: [export_args, '-Wl,-z,nodelete'],
  kwargs: c_library_options)
libgst_sig_app_dep = declare_dependency(link_with: libgst_sig_app, include_directories: '.', dependencies: gst_dep)

install_headers('gst-sig-app.h')
pkgconfig.generate(name: 'gst-sig-app', description: 'Caps and buffers of rows for the elements of gst-sig',
  libraries: [pkgconfig_libs, '-lgst-sig-app'], requires: 'gstreamer-1.0')
meson.override_dependency('gst-sig-app', libgst_sig_app_dep)
