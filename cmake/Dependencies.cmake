# Finds the libraries of environment.yml, and installs them first if they are nowhere in sight.

set(environment ${PROJECT_SOURCE_DIR}/.deps/build)
list(APPEND CMAKE_PREFIX_PATH ${environment})
find_package(dnnl 3 CONFIG QUIET)
if(NOT dnnl_FOUND)
  execute_process(
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/install-environment environment.yml ${environment}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
  find_package(dnnl 3 CONFIG REQUIRED)
endif()

find_package(Threads REQUIRED)
find_package(hwy 1.2 CONFIG REQUIRED)
find_package(fmt 10 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(CLI11 2.3 CONFIG REQUIRED)
find_package(dlpack CONFIG REQUIRED)
find_package(libjpeg-turbo 3 CONFIG REQUIRED)

# Static, or a host process that has its own BLAS, libpng or zlib would lend us that one.
find_library(OPENBLAS_ARCHIVE libopenblas.a REQUIRED)
find_library(PNG_ARCHIVE libpng16.a REQUIRED)
find_library(ZLIB_ARCHIVE libz.a REQUIRED)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake)
moxie_bundle(dnnl DNNL::dnnl)
moxie_bundle(hwy hwy::hwy)
moxie_bundle(fmt fmt::fmt)
moxie_bundle(jpeg libjpeg-turbo::jpeg RENAME_SYMBOLS)
