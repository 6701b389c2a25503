project('gst-sig', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2', 'b_ndebug=if-release'])

cpp = meson.get_compiler('cpp')
# Every fused multiply-add is written out, so that a result does not depend on the loop that made it.
# GCC 12 gives false -Wrestrict warnings inside std::string (GCC bug 105329).
add_project_arguments('-ffp-contract=off', '-fvisibility=hidden', '-Wshadow', cpp.get_supported_arguments('-Wno-restrict'),
  '-DSIG_VERSION="@0@"'.format(meson.project_version()), language: 'cpp')

# A subproject's default_options give way to the parent's, also where the parent sets none.
release_dep = declare_dependency(compile_args: meson.is_subproject() ? ['-std=c++20', '-O3', '-DNDEBUG'] : [])
root_include = include_directories('.')
fmt_dep = dependency('fmt', include_type: 'system')
gst_dep = dependency('gstreamer-1.0', version: '>= 1.20', include_type: 'system')
gst_base_dep = dependency('gstreamer-base-1.0', include_type: 'system')

subdir('kernels')
subdir('elements')
subdir('pipelines')
subdir('docs')
if get_option('tests').enabled() or (get_option('tests').auto() and not meson.is_subproject())
  subdir('tests')
endif

meson.override_find_program('gst-sig', command)
