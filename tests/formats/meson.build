formats_tests = files(
  'audio_test.cpp',
  'load_test.cpp',
  'npy_test.cpp',
  'points_test.cpp',
  'raw_test.cpp',
)

test('formats',
  executable('formats_test', formats_tests,
    dependencies: [formats_dep, gtest_dep, dependency('gtest_main', include_type: 'system')],
    override_options: test_options),
  protocol: 'gtest')

subdir('csv')
