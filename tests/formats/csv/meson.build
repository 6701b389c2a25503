csv_tests = files(
  'columns_test.cpp',
  'layout_test.cpp',
  'live_test.cpp',
  'number_test.cpp',
  'rows_test.cpp',
  'stream_test.cpp',
  'support.cpp',
  'time_format_test.cpp',
  'time_test.cpp',
  'writer_test.cpp',
)

test('csv',
  executable('csv_test', csv_tests,
    dependencies: [formats_dep, gtest_dep, dependency('gtest_main', include_type: 'system')],
    override_options: test_options),
  protocol: 'gtest', timeout: 120)
