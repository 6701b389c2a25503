nvcc = find_program('nvcc', dirs: '/usr/local/cuda/bin', required: get_option('cuda'))
has_cuda = nvcc.found()
if has_cuda
  dry_run = run_command(nvcc, '-std=c++20', '--dryrun', '-E', '-x', 'cu', '/dev/null', check: false)
  has_cuda = dry_run.returncode() == 0
  if not has_cuda
    reason = 'CUDA 12 or later is needed, and @0@ says: @1@'.format(nvcc.full_path(), dry_run.stderr().strip())
    assert(not get_option('cuda').enabled(), reason)
    warning('Building without CUDA.', reason)
  endif
endif
if not has_cuda
  kernels_sources += files('absent.cpp')
  subdir_done()
endif

# nvcc only compiles. Meson's own CUDA support would have it link too, and it takes no sanitizer or rpath flags.
# The runtime is static, so that the plugin loads on a machine with no driver.
# The program that was found may be a link or a wrapper script, so nvcc itself is asked where its toolkit is.
toolkit_includes = []
toolkit_libraries = []
foreach line : dry_run.stderr().split('\n')
  foreach word : line.split('"')
    if line.startswith('#$ INCLUDES=') and word.startswith('-I')
      toolkit_includes += ['-isystem', word.substring(2)]
    elif line.startswith('#$ LIBRARIES=') and word.startswith('-L')
      toolkit_libraries += word.substring(2)
    endif
  endforeach
endforeach
kernels_deps += declare_dependency(
  compile_args: toolkit_includes,
  dependencies: [
    cpp.find_library('cudart_static', dirs: toolkit_libraries),
    cpp.find_library('dl'),
    cpp.find_library('rt'),
  ])

nvcc_args = ['-std=c++20', '-O3', '--fmad=false', '--expt-relaxed-constexpr',
  '-Xcompiler=-fPIC,-fvisibility=hidden,-Wall', '-I' + meson.project_source_root()]
if get_option('werror')
  nvcc_args += ['--Werror=all-warnings', '-Xcompiler=-Werror']
endif
foreach arch : get_option('gpu_archs')
  nvcc_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
endforeach
nvcc_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(get_option('gpu_archs')[-1])

foreach name : ['convert', 'curves', 'deform', 'fir', 'holes', 'knn_dense', 'knn_tree', 'regrid_inline',
    'regrid_linear', 'regrid_spline', 'resample', 'resample_down']
  kernels_sources += custom_target(name + '.cu',
    input: name + '.cu',
    output: name + '.cu.o',
    depfile: name + '.cu.d',
    command: [nvcc, nvcc_args, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
endforeach
kernels_sources += files('backend.cpp', 'device_bytes.cpp', 'points.cpp', 'regrid.cpp', 'runtime.cpp', 'slot.cpp')
