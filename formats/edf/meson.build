edf_library = static_library('sigedf',
  'annotation_queue.cpp',
  'annotations.cpp',
  'data_records.cpp',
  'edf.cpp',
  'header.cpp',
  'output_header.cpp',
  'reader.cpp',
  'writer.cpp',
  override_options: glue_options, dependencies: arrow_dep)
formats_dep = declare_dependency(link_with: edf_library, dependencies: [formats_dep, arrow_dep])
