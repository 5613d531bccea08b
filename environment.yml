# What building and testing the library needs. `make` installs it into .deps/build.
channels:
  - conda-forge
dependencies:
  - onednn=3.13.*=threadpool_*
  - openblas=0.3.*=openmp_*
  - libhwy=1.4
  - nlohmann_json=3.12
  - fmt=12.2
  - zlib=1.3
  - libjpeg-turbo=3.2
  - libpng=1.6
  - libprotobuf=3.21.12 # The last that is one library; later ones need dozens of Abseil's.
  - dlpack=1.3
  - cli11=2.7
  - catch2=3.16
  - cmake
  - ninja
  - ccache
  - patchelf
