package_files = [
  '__init__.py',
  '_call.py',
  '_core.pyi',
  '_dask.py',
  '_errors.py',
  '_libraries.py',
  '_options.py',

  '_points.py',

  '_regrid.py',

  '_resample.py',
  'py.typed',

  '_arrow.py',
  '_frames.py',
  '_pandas.py',
  'tables.py',
]

python = import('python').find_installation(get_option('python'), required: false)
python_dep = python.found() ? python.dependency(version: '>= 3.11', required: false) : dependency('', required: false)
has_python_package = python_dep.found()
if not has_python_package
  subdir_done()
endif

# One file serves Python 3.11 and later. With the copies beside it, the build folder holds the whole package.
python_core = shared_module('_core', core_sources,
  name_prefix: '',
  name_suffix: 'abi3.so',
  cpp_args: ['-DPy_LIMITED_API=0x030b0000', '-DPY_SSIZE_T_CLEAN'],
  include_directories: root_include,
  dependencies: [libgst_sig_dep, python_dep.partial_dependency(compile_args: true, includes: true).as_system()],
  override_options: glue_options)
foreach name : package_files
  configure_file(input: name, output: name, copy: true)
endforeach
