test('csv',
  executable('csv_test', files('support.cpp', 'layout_test.cpp'),
    dependencies: [elements_dep, gtest_dep, dependency('gtest_main', include_type: 'system')]),
  protocol: 'gtest', timeout: 120)
