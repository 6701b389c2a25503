xlsx_library = static_library('sigxlsx',
  files('serial_date.cpp', 'sheet_cells.cpp', 'workbook.cpp', 'xlsx.cpp', 'xml.cpp', 'zip.cpp'),
  override_options: glue_options,
  dependencies: formats_deps + compression_deps + [dependency('expat', include_type: 'system')])
