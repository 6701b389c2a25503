gtest_dep = dependency('gmock', required: get_option('tests'), include_type: 'system')
if not gtest_dep.found()
  subdir_done()
endif

# The tests' own code need not be fast. The benchmark's peers must be.
test_options = get_option('optimization') == '3' ? ['optimization=1'] : []

subdir('kernels')
subdir('formats')
subdir('library')
subdir('fuzz')
subdir('elements')
subdir('examples')
subdir('pipelines')
subdir('python')
if get_option('benchmark')
  subdir('benchmarks')
endif
