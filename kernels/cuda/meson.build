nvcc = find_program('nvcc', dirs: '/usr/local/cuda/bin', required: get_option('cuda'))
has_cuda = nvcc.found()
if not has_cuda
  kernels_sources += files('absent.cpp')
  subdir_done()
endif

# nvcc only compiles. Meson's own CUDA support would have it link too, and it takes no sanitizer or rpath flags.
# The runtime is static, so that the plugin loads on a machine with no driver.
fs = import('fs')
toolkit = fs.parent(fs.parent(nvcc.full_path()))
toolkit_target = toolkit / 'targets' / host_machine.cpu_family() + '-linux'
toolkit = fs.is_dir(toolkit_target) ? toolkit_target : toolkit
kernels_deps += declare_dependency(
  compile_args: toolkit == '/usr' ? [] : ['-isystem', toolkit / 'include'],
  dependencies: [
    cpp.find_library('cudart_static', dirs: toolkit == '/usr' ? [] : [toolkit / 'lib', toolkit / 'lib64']),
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

foreach name : ['convert', 'curves', 'fir', 'regrid_linear', 'regrid_spline', 'resample']
  kernels_sources += custom_target(name + '.cu',
    input: name + '.cu',
    output: name + '.cu.o',
    depfile: name + '.cu.d',
    command: [nvcc, nvcc_args, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'])
endforeach
kernels_sources += files('backend.cpp', 'regrid.cpp', 'runtime.cpp', 'slot.cpp')
