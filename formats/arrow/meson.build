arrow_stream_source = files('stream.cpp')
arrow_wire_sources = files('field.cpp', 'wire.cpp')
arrow_sources = arrow_wire_sources + arrow_stream_source + files(
  'batch_file.cpp',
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
