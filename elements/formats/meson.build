formats_sources = files(
  'encoder.cpp',
  'file_format.cpp',
  'live.cpp',
  'load.cpp',
  'pad_source.cpp',
  'parser.cpp',
)
formats_deps = []
