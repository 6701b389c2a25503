project('gst-sig', 'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'warning_level=2', 'b_ndebug=if-release',
    # Most of a small file's compile time goes into its headers, which a unity file reads once.
    'unity=on', 'unity_size=24'])

cpp = meson.get_compiler('cpp')
assert(cpp.get_id() != 'gcc' or cpp.version().version_compare('>= 12'),
  'GCC 12 or later is needed, and this is @0@. Name another compiler in CXX.'.format(cpp.version()))
# Every fused multiply-add is written out, so that a result does not depend on the loop that made it.
# GCC 12 gives false -Wrestrict warnings inside std::string (GCC bug 105329), and -Wsubobject-linkage takes the
# sources of a unity file for headers.
add_project_arguments('-ffp-contract=off', '-fvisibility=hidden', '-Wshadow',
  cpp.get_supported_arguments('-Wno-restrict', '-Wno-subobject-linkage'),
  '-DSIG_VERSION="@0@"'.format(meson.project_version()), language: 'cpp')

# A subproject's default_options give way to the parent's, also where the parent sets none.
release_dep = declare_dependency(compile_args: meson.is_subproject() ? ['-std=c++20', '-O3', '-DNDEBUG'] : [])
# For code that touches buffers and not samples.
glue_options = get_option('optimization') == '3' ? ['optimization=2'] : []
root_include = include_directories('.')
if get_option('wheel')
  subdir('library/python/needs')
endif
fmt_dep = dependency('fmt', version: '>= 9', include_type: 'system')

subdir('kernels')
subdir('formats')
subdir('library')
if get_option('wheel')
  subdir_done()
endif

gst_dep = dependency('gstreamer-1.0', version: '>= 1.20', include_type: 'system')
gst_base_dep = dependency('gstreamer-base-1.0', include_type: 'system')
subdir('elements')
subdir('pipelines')
subdir('docs')
if get_option('tests').enabled() or (get_option('tests').auto() and not meson.is_subproject())
  subdir('tests')
endif

meson.override_find_program('gst-sig', command)
