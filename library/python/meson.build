core_sources = files(
  'array_calls.cpp',
  'context.cpp',
  'module.cpp',
  'table_calls.cpp',
  'tensor.cpp',
)
# libgst-sig hides its own copy, unless it is linked into the module.
core_sources += get_option('wheel') ? [] : arrow_stream_source
python_package_parent = meson.current_build_dir()
subdir('gst_sig')
