site_name: Outsample
site_description: AutoML for your own loss, with an error estimate that holds on new data
strict: true
use_directory_urls: false  # so that the built pages open from disk
exclude_docs: "*.py"

theme:
  name: material
  font: false  # the site asks no other host for anything
  features: [navigation.sections, navigation.footer]

extra_css: [wide.css]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

hooks: [docs/commands.py]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [core, flows]
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            docstring_section_style: list
            extensions: [docs/docstrings.py]
            filters: ["!^_", "!^model_config$"]
            heading_level: 3
            members_order: alphabetical
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false

nav:
  - Home: index.md
  - tutorial.md
  - Guides:
      - Train:
          - guides/train.md
          - guides/python.md
          - guides/losses.md
          - guides/folds.md
          - guides/time.md
          - guides/forecast.md
          - guides/tuning.md
          - guides/review.md
          - guides/credit.md
      - Other kinds of data:
          - guides/text.md
          - guides/images.md
          - guides/clustering.md
          - guides/paths.md
          - guides/optimization.md
          - guides/networks.md
      - Operate:
          - guides/schedule.md
          - guides/promotion.md
          - guides/serve.md
          - guides/recovery.md
          - guides/operations.md
          - guides/deploy.md
      - Extend:
          - guides/write-a-plugin.md
  - Reference:
      - reference/terms.md
      - reference/commands.md
      - reference/python-api.md
      - reference/data.md
      - reference/search.md
      - reference/estimates.md
      - reference/review.md
      - reference/forecasting.md
      - reference/models.md
      - reference/plugins.md
      - reference/plugin-api.md
  - benchmarks.md
  - contributing.md
