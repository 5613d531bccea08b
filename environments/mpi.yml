# MPICH: the headers that the MPI plugin is compiled with, its library, and mpiexec.
channels:
  - conda-forge
dependencies:
  - mpich=5.0
