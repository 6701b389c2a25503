core_sources = files(
  'array_calls.cpp',
  'context.cpp',
  'module.cpp',
  'tensor.cpp',
)
python_package_parent = meson.current_build_dir()
subdir('gst_sig')
