gtest_dep = dependency('gmock', required: get_option('tests'), include_type: 'system')
if not gtest_dep.found()
  subdir_done()
endif

subdir('kernels')
subdir('formats')
subdir('fuzz')
subdir('elements')
subdir('pipelines')
subdir('benchmarks')
