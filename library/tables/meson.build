tables_dep = declare_dependency(
  link_with: static_library('sigtables', 'table_input.cpp', 'table_jobs.cpp', override_options: glue_options,
    dependencies: [arrow_dep, library_dep]),
  dependencies: [arrow_dep, library_dep])
