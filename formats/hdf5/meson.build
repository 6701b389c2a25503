# Only libhdf5's headers are needed here. Debian keeps them in a folder of their own.
hdf5_headers = dependency('hdf5-serial', required: false, include_type: 'system').partial_dependency(compile_args: true)
hdf5_zlib = dependency('zlib', required: false, include_type: 'system')
has_hdf5 = hdf5_zlib.found() and cpp.has_header_symbol('hdf5.h', 'H5Pset_file_locking', dependencies: hdf5_headers)
hdf5_sources = files('format.cpp') + (has_hdf5 ? files(
  'array_reader.cpp',
  'array_writer.cpp',
  'attributes.cpp',
  'catalog.cpp',
  'cf.cpp',
  'chunks.cpp',
  'dataset.cpp',
  'element.cpp',
  'functions.cpp',
  'library.cpp',
  'output.cpp',
  'table_reader.cpp',
  'table_writer.cpp',
  'trial.cpp',
  'variable.cpp',
) : files('absent.cpp'))

hdf5_library = static_library('sighdf5', hdf5_sources, override_options: glue_options,
  dependencies: [formats_deps, hdf5_headers, hdf5_zlib])
formats_dep = declare_dependency(link_with: hdf5_library, dependencies: [formats_dep, arrow_dep])
