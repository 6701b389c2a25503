lz4_dep = dependency('liblz4', required: false, include_type: 'system')
mcap_deps = [dependency('libzstd', include_type: 'system'), dependency('zlib', include_type: 'system'), lz4_dep]

mcap_library = static_library('sigmcap',
  'bag.cpp',
  'catalog.cpp',
  'cdr.cpp',
  'chunk.cpp',
  'decoder.cpp',
  'file.cpp',
  'idl.cpp',
  'mcap.cpp',
  'plan.cpp',
  'types.cpp',
  cpp_args: lz4_dep.found() ? ['-DSIG_MCAP_LZ4'] : [],
  override_options: glue_options, dependencies: [arrow_dep, mcap_deps])
formats_dep = declare_dependency(link_with: mcap_library, dependencies: [formats_dep, arrow_dep, mcap_deps])
