formats_sources = files(
  'arrival.cpp',
  'binary/column_major.cpp',
  'binary/dropped.cpp',
  'binary/npy.cpp',
  'binary/npy_dtype.cpp',
  'binary/npy_header.cpp',
  'binary/raw.cpp',
  'binary/records.cpp',
  'encoder.cpp',
  'extent.cpp',
  'file_format.cpp',
  'live.cpp',
  'load.cpp',
  'pad_source.cpp',
  'parser.cpp',
)
formats_deps = []
subdir('csv')
