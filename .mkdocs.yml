# Build with: mkdocs build --strict -f .mkdocs.yml
site_name: evoloom
theme:
  name: mkdocs
  highlightjs: false
exclude_docs: |
  __pycache__/
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
nav:
  - index.md
  - Tutorials: [tutorials/experiment.md, tutorials/plugin.md, tutorials/sweep.md]
  - Using evoloom: [configuration.md, sweeps.md, reports.md, champions.md, algorithms.md, plugins.md, deap.md]
  - Results: [okada.md, unemi.md, results.md, performance.md]
  - Reference: [reference.md, run-folders.md, architecture.md]
