# The page is made by running the command.
if meson.can_run_host_binaries()
  manual_page = custom_target('gst-sig.1',
    output: 'gst-sig.1',
    command: [find_program('python3'), files('manual_page.py'), command],
    env: {'GST_REGISTRY_DISABLE': 'yes'},
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1')
endif

# These keep the layout of the checkout, so that the links between them hold.
doc_dir = get_option('datadir') / 'doc/gst-sig'
install_data('../README.md', '../CHANGELOG.md', '../LICENSE', install_dir: doc_dir)
install_subdir('.', install_dir: doc_dir / 'docs', strip_directory: true, exclude_files: 'meson.build')
foreach folder : ['examples', 'samples']
  install_subdir('../pipelines' / folder, install_dir: doc_dir / 'pipelines')
endforeach
