# The formatters, linters and type checkers that `make lint` runs.
channels:
  - conda-forge
dependencies:
  - clang-tools=22.1
  - clang-22
  - mypy
  - ruff
  - shellcheck
