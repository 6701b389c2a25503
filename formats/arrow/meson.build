arrow_stream_source = files('stream.cpp')
arrow_field_source = files('field.cpp')
arrow_sources = arrow_field_source + arrow_stream_source + files(
  'batches.cpp',
  'block.cpp',
  'column.cpp',
  'notes.cpp',
  'pack.cpp',
  'plan.cpp',
  'reader.cpp',
  'writer.cpp',
)

arrow_dep = declare_dependency(
  link_with: static_library('sigarrow', arrow_sources, override_options: glue_options, dependencies: formats_dep),
  dependencies: formats_dep)
