# Only the program gst-sig-arrow needs Apache Arrow. ./run installs that from conda-forge into .cache.
apache_prefix = get_option('arrow')
if apache_prefix == 'auto'
  apache_prefix = meson.project_source_root() / '.cache/conda/arrow'
  apache_prefix = import('fs').exists(apache_prefix / 'lib/libparquet.so') ? apache_prefix : 'system'
endif
if apache_prefix == 'none'
  subdir_done()
elif apache_prefix == 'system'
  apache_deps = [dependency('parquet', version: '>= 21', method: 'pkg-config', include_type: 'system', required: false)]
  if not apache_deps[0].found()
    subdir_done()
  endif
else
  # conda-forge's Arrow needs the newer libstdc++ beside it, which the run path gives the program.
  apache_deps = [cpp.find_library('parquet', dirs: apache_prefix / 'lib'), cpp.find_library('arrow', dirs: apache_prefix / 'lib'),
    declare_dependency(compile_args: ['-isystem', apache_prefix / 'include'],
      link_args: ['-Wl,-rpath,' + apache_prefix / 'lib', '-Wl,--allow-shlib-undefined'])]
endif

# A sanitizer's address space would not fit under the program's limit on memory.
arrow_programs += executable('gst-sig-arrow', arrow_wire_sources, arrow_stream_source, channel_source,
  'block_pool.cpp', 'column_decoder.cpp', 'ipc_source.cpp', 'main.cpp', 'parquet_source.cpp', 'reading.cpp',
  'writing.cpp',
  cpp_args: '-fno-sanitize=all',
  link_args: '-fno-sanitize=all',
  override_options: get_option('optimization') == '3' ? ['optimization=1'] : [],
  include_directories: root_include,
  dependencies: [apache_deps, release_dep, dependency('threads')],
  install_rpath: apache_prefix == 'system' ? '' : apache_prefix / 'lib',
  install: true)
