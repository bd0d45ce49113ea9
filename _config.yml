title: Learning from Noisy Labels
author: The lpc-helpers contributors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", _build, results, benchmarks, tests, lpc_helpers]

# Readers see the stored outputs, which are the ones that nbval checks.
execute:
  execute_notebooks: "off"
  stderr_output: error

bibtex_bibfiles: [notebooks/references.bib]

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

sphinx:
  recursive_update: true
  local_extensions:
    captioned_tables: book/_extensions
    downloads: book/_extensions
    terms: book/_extensions
    thesis_links: book/_extensions
  config:
    # The whole list, since Jupyter Book's own has sphinx_thebe, whose script fails on every page.
    extensions:
      - captioned_tables
      - downloads
      - jupyter_book
      - myst_nb
      - sphinx-mathjax-offline
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
      - terms
      - thesis_links
    autodoc_typehints: none
    autodoc_member_order: bysource
    napoleon_custom_sections: [[Attributes, params_style]]
    strip_signature_backslash: true  # keeps the trailing underscore of fitted attributes
    napoleon_use_rtype: false
    bibtex_reference_style: author_year
    nb_render_markdown_format: myst
    nb_merge_streams: true
    copybutton_prompt_text: '>>> |\.\.\. '
    copybutton_prompt_is_regexp: true
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_context: {default_mode: auto}  # or the theme logs an error on every page
    html_theme_options:
      navbar_persistent: []
