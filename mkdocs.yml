# `make site` builds this into build/site.
site_name: keepfit
docs_dir: build/pages
site_dir: build/site
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false # Pygments colours the code, so the site loads nothing from elsewhere
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            force_inspection: true # the estimators' docstrings are put together at run time
            docstring_style: numpy
            filters: ["!^_"]
            heading_level: 3
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
nav:
  - README.md
  - docs/start.md
  - docs/from-lightgbm.md
  - Guides:
      - docs/guides/forecasting.md
      - docs/guides/text.md
      - docs/guides/rare-events.md
      - docs/guides/nightly.md
  - Manual:
      - docs/files.md
      - docs/updating.md
      - docs/series.md
      - docs/explaining.md
      - docs/exporting.md
      - docs/scaling.md
      - docs/evolve.md
  - Reference:
      - docs/command-line.md
      - docs/python.md
      - docs/python-api.md
      - docs/c-api.md
      - docs/settings.md
      - docs/reports.md
      - docs/format.md
      - docs/terms.md
      - CHANGELOG.md
  - Method and results:
      - docs/method.md
      - docs/head.md
      - docs/learners.md
      - docs/benchmarks.md
      - docs/papers.md
  - Developing:
      - CONTRIBUTING.md
      - docs/building.md
      - docs/architecture.md
      - docs/measuring.md
