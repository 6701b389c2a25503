package_files = [
  '__init__.py',
  '_call.py',
  '_core.pyi',
  '_dask.py',
  '_errors.py',
  '_libraries.py',
  '_options.py',

  '_points.py',

  '_dates.py',
  '_regrid.py',

  '_resample.py',
  'py.typed',

  '_arrow.py',
  '_frames.py',
  '_pandas.py',
  'tables.py',
]

# Under pip, Meson takes pip's own Python whatever is named here.
python_program = find_program(get_option('python'), 'python3', 'python')
python = import('python').find_installation(python_program.full_path(), required: get_option('wheel'))
# Meson would remember that python.dependency() had failed, even after the headers were installed.
python_headers = python.found() ? python.get_variable('INCLUDEPY') : ''
has_python_package = (python.found() and python.language_version().version_compare('>= 3.11')
  and import('fs').is_file(python_headers / 'Python.h'))
summary('Python package', has_python_package, bool_yn: true)
if not has_python_package
  assert(not get_option('wheel'), 'Python.h is not in @0@. On Debian, install python3-dev.'.format(python_headers))
  subdir_done()
endif

package_dir = python.get_install_dir(pure: false, subdir: 'gst_sig')
if not get_option('wheel') and get_option('python.platlibdir') == ''
  # Meson's own folder is not one that Debian's Python searches, except with the prefix /usr.
  searched = run_command(python, '-c', 'import site; print(*site.getsitepackages(), site.getusersitepackages(), sep="\\n")',
    check: true).stdout().strip().split('\n')
  is_searched = false
  foreach folder : searched
    if not is_searched and folder.startswith(get_option('prefix') / 'lib')
      package_dir = folder / 'gst_sig'
      is_searched = true
    endif
  endforeach
  if not is_searched
    meson.add_install_script(find_program('echo'),
      'For Python to find gst_sig, add', import('fs').parent(package_dir), 'to PYTHONPATH.')
  endif
endif

# One file serves Python 3.11 and later. With the copies beside it, the build folder holds the whole package.
python_core = shared_module('_core', core_sources,
  name_prefix: '',
  name_suffix: 'abi3.so',
  cpp_args: ['-DPy_LIMITED_API=0x030b0000', '-DPY_SSIZE_T_CLEAN', '-isystem' + python_headers],
  include_directories: root_include,
  dependencies: [release_dep, libgst_sig_dep, unwinder_dep],
  override_options: glue_options,
  link_language: 'cpp',
  install: true,
  install_dir: package_dir,
  install_rpath: library_rpath)
foreach name : package_files
  configure_file(input: name, output: name, copy: true)
endforeach
install_data(package_files, install_dir: package_dir)
