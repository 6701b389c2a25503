nvcc = find_program('nvcc', dirs: '/usr/local/cuda/bin', required: get_option('cuda'))
has_cuda = false
if nvcc.found()
  # Each toolkit takes only some compilers and C libraries, so a trial decides: with this build's compiler, then
  # with nvcc's default.
  foreach host_args : [['-ccbin', cpp.cmd_array()[-1]], []]
    nvcc_args = ['-std=c++20', host_args]
    trial = run_command(nvcc, nvcc_args, '-x', 'cu', '-include', 'algorithm', '-include', 'memory', '-c', '/dev/null',
      '-o', meson.current_build_dir() / 'trial.o', check: false)
    has_cuda = trial.returncode() == 0
    if has_cuda
      break
    endif
  endforeach
  if not has_cuda
    reason = 'CUDA 12 or later is needed, with a compiler that it supports, and @0@ says: @1@'.format(
      nvcc.full_path(), trial.stderr().strip())
    assert(not get_option('cuda').enabled(), reason)
    warning('Building without CUDA.', reason)
  endif
endif
if not has_cuda
  device_memory_sources = files('absent.cpp')
  kernels_sources += device_memory_sources
  subdir_done()
endif

# nvcc only compiles. Meson's own CUDA support would have it link too, and it takes no sanitizer or rpath flags.
# The runtime is static, so that the plugin loads on a machine with no driver.
# The program that was found may be a link or a wrapper script, so nvcc itself is asked where its toolkit is.
dry_run = run_command(nvcc, nvcc_args, '--dryrun', '-E', '-x', 'cu', '/dev/null', check: true)
toolkit_includes = []
toolkit_libraries = []
toolkit_programs = []
foreach line : dry_run.stderr().split('\n')
  if line.startswith('#$ _HERE_=')
    toolkit_programs += line.split('=')[1]
  endif
  foreach word : line.split('"')
    if line.startswith('#$ INCLUDES=') and word.startswith('-I')
      toolkit_includes += ['-isystem', word.substring(2)]
    elif line.startswith('#$ LIBRARIES=') and word.startswith('-L')
      toolkit_libraries += word.substring(2)
    endif
  endforeach
endforeach
cudart_dep = declare_dependency(
  compile_args: toolkit_includes,
  dependencies: [
    cpp.find_library('cudart_static', dirs: toolkit_libraries),
    cpp.find_library('dl'),
    cpp.find_library('rt'),
  ])
kernels_deps += cudart_dep

nvcc_args += ['-O3', '--fmad=false', '--expt-relaxed-constexpr',
  '-Xcompiler=-fPIC,-fvisibility=hidden,-Wall', '-I' + meson.project_source_root()]
if get_option('werror')
  nvcc_args += ['--Werror=all-warnings', '-Xcompiler=-Werror']
endif

# 87 is Jetson Orin and 110 is Jetson Thor, which run no other GPU's machine code.
known_archs = run_command(nvcc, '--list-gpu-arch', check: true).stdout().split()
wanted_archs = get_option('gpu_archs')
if wanted_archs == ['all']
  wanted_archs = ['75', '80', '86', '87', '89', '90', '100', '110', '120']
elif wanted_archs == ['native']
  # This program, on which `nvcc -arch=native` relies, prints a list such as "86,90". It fails without a GPU.
  query = find_program('__nvcc_device_query', dirs: toolkit_programs, required: false)
  present = query.found() ? run_command(query, check: false).stdout().strip().split(',') : []
  wanted_archs = []
  foreach arch : known_archs
    wanted_archs += arch.substring(8) in present ? [arch.substring(8)] : []
  endforeach
endif
gpu_archs = []
foreach arch : wanted_archs
  if 'compute_' + arch in known_archs or get_option('gpu_archs') != ['all']
    gpu_archs += arch
    nvcc_args += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
  else
    warning('This CUDA toolkit cannot compile for sm_@0@.'.format(arch))
  endif
endforeach
# The driver compiles PTX for any GPU that is at least that new.
ptx_arch = gpu_archs.length() > 0 ? gpu_archs[-1] : '75'
nvcc_args += '-gencode=arch=compute_@0@,code=compute_@0@'.format(ptx_arch)
summary({'Machine code': gpu_archs, 'PTX': ptx_arch}, section: 'GPU architectures', list_sep: ' ')

# What libgst-sig-app needs of this folder.
device_memory_sources = files('device_bytes.cpp', 'device_work.cpp', 'runtime.cpp')

foreach name : ['convert', 'curves', 'deform', 'fir', 'holes', 'knn_dense', 'knn_tree',
    'fir_polynomial', 'fir_tensor', 'index_rows', 'index_tree', 'missing_cells', 'sort',
    'regrid_linear', 'regrid_rows', 'regrid_spline', 'resample', 'resample_down', 'strided_copy']
  kernels_sources += custom_target(name + '.cu',
    input: name + '.cu',
    output: name + '.cu.o',
    depfile: name + '.cu.d',
    command: [nvcc, nvcc_args, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
  device_memory_sources += name in ['convert', 'strided_copy'] ? [kernels_sources[-1]] : []
endforeach
kernels_sources += files('backend.cpp', 'device_bytes.cpp', 'device_work.cpp', 'points.cpp', 'regrid.cpp',
  'runtime.cpp', 'slot.cpp', 'gpu_figures.cpp')
kernels_sources += files('device_reference.cpp')
