test('library',
  executable('library_test', 'file_job_test.cpp',
    dependencies: [library_dep, gtest_dep, dependency('gtest_main', include_type: 'system')],
    override_options: test_options),
  protocol: 'gtest')
