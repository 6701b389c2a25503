python = find_program(get_option('python'), 'python3', required: get_option('tests'))

if python.found()
  product_env = environment({
    'GST_PLUGIN_PATH': plugin_dir,
    'PYTHONPATH': python_package_parent,
    'SIG_MANUAL_PAGE': manual_page.full_path(),
    'GST_REGISTRY': meson.current_build_dir() / 'registry.bin',
  })
  product_env.prepend('PATH', command_dir)
  test('pipelines', python,
    args: ['-B', '-m', 'pytest', '-q', '-p', 'no:cacheprovider',
           '--junitxml=' + meson.current_build_dir() / 'report.xml', meson.current_source_dir()],
    env: product_env,
    depends: [command, plugin, manual_page],
    timeout: 900)
endif
