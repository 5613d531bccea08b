# Distributed training. With MPI=no, or with no conda tool, no MPICH is installed and no plugin built.

MPI ?= $(if $(shell command -v micromamba mamba conda),yes,no)

.PHONY: test-long-mpi

ifneq ($(MPI),no)
configure: install-mpi
endif

test-long: test-long-mpi

test-long-mpi: library install-oracle
	$(PYTEST) -rs tests/distributed/long_runs.py
