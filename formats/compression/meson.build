compression_deps = [
  # Debian's libbz2 has no pkg-config file.
  cpp.find_library('bz2', has_headers: ['bzlib.h']),
  dependency('liblzma', include_type: 'system'),
  dependency('libzstd', version: '>= 1.4', include_type: 'system'),
  dependency('zlib', include_type: 'system'),
]
compression_library = static_library('sigcompression',
  files('codec.cpp', 'compressed_file.cpp', 'decompressed_source.cpp', 'derived_source.cpp'),
  override_options: glue_options, dependencies: formats_deps + compression_deps)
