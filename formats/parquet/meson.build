channel_source = files('channel.cpp')
arrow_programs = []
subdir('program')

# link_depends builds the program with whatever reads files, as in `ninja pipelines/gst-sig`.
formats_dep = declare_dependency(
  link_with: static_library('sigparquet', channel_source, 'helper.cpp', 'helper_reader.cpp', 'helper_writer.cpp',
    'parquet.cpp', link_depends: arrow_programs, override_options: glue_options, dependencies: arrow_dep),
  dependencies: [formats_dep, arrow_dep])
