library_sources = files(
  'operations/deform.cpp',
  'operations/even_rows.cpp',
  'operations/knn.cpp',
  'operations/operation.cpp',
  'operations/part_by_part.cpp',
  'operations/regrid.cpp',
  'operations/resample.cpp',
  'options/column_choices.cpp',
  'options/option_text.cpp',
  'options/resample_settings.cpp',
  'options/stream_inputs.cpp',
  'operations/align.cpp',
  'options/input_options.cpp',
  'options/method_properties.cpp',
  'operations/align_offsets.cpp',
)

library_dep = declare_dependency(
  link_with: static_library('siglibrary', library_sources, override_options: glue_options, dependencies: formats_dep),
  dependencies: formats_dep)

# Where programs find the installed libraries. The loader needs no help with those under /usr/lib.
library_rpath = get_option('prefix') == '/usr' or get_option('wheel') ? '' : get_option('prefix') / get_option('libdir')

unwinder_dep = declare_dependency(link_with: static_library('sigunwinder', 'unwinder.cpp'),
  link_args: ['-Wl,--wrap=_Unwind_Resume', '-Wl,--wrap=__gxx_personality_v0'])

subdir('tables')
subdir('c')
subdir('python')
