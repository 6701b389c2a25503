if has_python_package
  test('python', python,
    args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider',
           '--junitxml=' + meson.current_build_dir() / 'report.xml', meson.current_source_dir()],
    env: product_env,
    depends: [command, python_core],
    timeout: 300)
endif
