core_sources = files(
  'array_calls.cpp',
  'context.cpp',
  'module.cpp',
  'table_calls.cpp',
  'tensor.cpp',
) + arrow_stream_source
python_package_parent = meson.current_build_dir()
subdir('gst_sig')
