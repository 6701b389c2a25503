keyed_library = static_library('sigkeyed', files('json_line.cpp', 'jsonl.cpp', 'keyed_lines.cpp', 'serial_line.cpp'),
  override_options: glue_options, dependencies: formats_deps)
