# Finds the libraries of environment.yml, and installs them first if they are nowhere in sight.
# Where there is no conda tool, and for another architecture, they are Debian's.

macro(moxie_find_onednn)
  find_package(dnnl 3 CONFIG QUIET)
  string(COMPARE EQUAL "${DNNL_CPU_RUNTIME}" THREADPOOL has_onednn)
endmacro()

set(environment ${PROJECT_SOURCE_DIR}/.deps/build)
list(APPEND CMAKE_PREFIX_PATH ${environment} ${environment}/usr)
moxie_find_onednn()
if(NOT has_onednn AND NOT EXISTS ${environment}/installed.txt)
  execute_process(
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/install-environment environment.yml ${environment}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
  moxie_find_onednn()
endif()

find_package(Threads REQUIRED)
find_package(hwy 1.0.3 CONFIG REQUIRED)
find_package(fmt 9.1 CONFIG REQUIRED)
find_package(nlohmann_json 3.11 CONFIG REQUIRED)
find_package(CLI11 2.1 CONFIG REQUIRED)
find_package(dlpack CONFIG REQUIRED)

# Static, or a host process that has its own BLAS, libpng or zlib would lend us that one.
find_library(OPENBLAS_ARCHIVE libopenblas.a PATH_SUFFIXES openblas-openmp REQUIRED)
find_library(ZLIB_ARCHIVE libz.a REQUIRED)

find_library(PROTOBUF_LITE protobuf-lite REQUIRED)
find_path(PROTOBUF_INCLUDE google/protobuf/message_lite.h REQUIRED)
add_library(protobuf_lite SHARED IMPORTED)
set_target_properties(protobuf_lite PROPERTIES
  IMPORTED_LOCATION ${PROTOBUF_LITE} INTERFACE_INCLUDE_DIRECTORIES ${PROTOBUF_INCLUDE})

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()

include(${CMAKE_CURRENT_LIST_DIR}/Bundle.cmake)
moxie_bundle(hwy hwy::hwy)
moxie_bundle(fmt fmt::fmt)

if(has_onednn)
  find_package(libjpeg-turbo 3 CONFIG REQUIRED)
  find_library(PNG_ARCHIVE libpng16.a REQUIRED)
  moxie_bundle(dnnl DNNL::dnnl)
  moxie_bundle(jpeg libjpeg-turbo::jpeg RENAME_SYMBOLS)
  moxie_bundle(protobuf protobuf_lite RENAME_NAMESPACE)
  set(core_libraries bundled::dnnl bundled::hwy bundled::jpeg ${PNG_ARCHIVE})
else()
  message(WARNING "Building without oneDNN: OpenBLAS does the products that Moxie has no kernel for. "
                  "For the faster path, install micromamba, mamba or conda, and run `make clean`.")
  include_directories(BEFORE SYSTEM ${CMAKE_CURRENT_LIST_DIR}/backports)
  add_compile_options(-Wno-stringop-overflow)  # a false alarm in fmt 9
  # Debian's archives of these two cannot go into a shared library.
  find_package(JPEG REQUIRED)
  find_package(PNG REQUIRED)
  moxie_bundle(jpeg JPEG::JPEG)
  moxie_bundle(png PNG::PNG)
  moxie_bundle(protobuf protobuf_lite)
  find_path(CBLAS_INCLUDE cblas.h PATH_SUFFIXES openblas-openmp REQUIRED)
  find_path(JPEG_CONFIG_INCLUDE jconfig.h REQUIRED)
  include_directories(SYSTEM ${CBLAS_INCLUDE} ${JPEG_CONFIG_INCLUDE})
  set(core_libraries bundled::hwy bundled::jpeg bundled::png)
endif()
list(APPEND core_libraries nlohmann_json::nlohmann_json ${OPENBLAS_ARCHIVE} ${ZLIB_ARCHIVE})
moxie_list_runtime_libraries()
