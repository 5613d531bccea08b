find_package(Catch2 CONFIG REQUIRED)
if(Catch2_VERSION VERSION_LESS 3)
  include(../cmake/backports/Catch2.cmake)
endif()

# conda-forge's Catch2 needs the newer libstdc++ that is installed beside it.
cmake_path(SET catch_runtime NORMALIZE ${Catch2_DIR}/../../libstdc++.so)
if(NOT EXISTS ${catch_runtime})
  set(catch_runtime "")
endif()

# Makes a target a Catch2 program, which also links to the further arguments.
function(moxie_link_tests target)
  get_target_property(sources ${target} SOURCES)
  list(LENGTH sources count)
  if(count GREATER 5)
    moxie_precompile(${target} filesystem thread catch2/catch_test_macros.hpp)
  endif()
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${target} PRIVATE
    CATCH_CONFIG_FAST_COMPILE MOXIE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${target} PRIVATE -O0)
  target_link_libraries(${target} PRIVATE ${ARGN} Catch2::Catch2WithMain ${catch_runtime})
endfunction()

# Builds every .cc file under the folder into the Catch2 program FOLDER_tests.
function(moxie_add_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${folder}_tests ${sources})
  moxie_link_tests(${folder}_tests ${ARGN})
  add_test(NAME ${folder} COMMAND ${folder}_tests)
endfunction()

moxie_add_tests(engine moxie_foundation)
moxie_add_tests(core moxie_core)
foreach(folder abi hardening ops)
  moxie_add_tests(${folder}
    moxie bundled::fmt nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

# Not linked to the library, so that it can load and unload it.
add_executable(hardening_host hardening/host.c)
target_include_directories(hardening_host PRIVATE ${PROJECT_SOURCE_DIR}/capi/include)
target_link_libraries(hardening_host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(hardening_tests hardening_host)
target_compile_definitions(hardening_tests PRIVATE
  MOXIE_HOST="$<TARGET_FILE:hardening_host>" MOXIE_LIBRARY="$<TARGET_FILE:moxie>")

target_link_libraries(abi_tests PRIVATE dlpack::dlpack)
target_compile_definitions(abi_tests PRIVATE MOXIE_LIBRARY="$<TARGET_FILE:moxie>" MOXIE_NM="${CMAKE_NM}")

# The kernels that a CPU without AVX2 runs, which include oneDNN's for every convolution.
add_test(NAME baseline_kernels COMMAND abi_tests [kernels])
set_tests_properties(baseline_kernels PROPERTIES ENVIRONMENT MOXIE_MAX_SIMD=baseline)
# Which a CPU with AVX-512 would otherwise never run.
add_test(NAME avx2_kernels COMMAND abi_tests [kernels])
set_tests_properties(avx2_kernels PROPERTIES ENVIRONMENT MOXIE_MAX_SIMD=avx2)

if(MOXIE_CUDA)
  add_subdirectory(gpu)
endif()
add_subdirectory(docs)
add_subdirectory(fuzz)
add_subdirectory(parity)

# Where MXNet is installed, it writes its results for the sample table before the driver runs.
set(oracle ${PROJECT_SOURCE_DIR}/.deps/oracle/bin/python)
set(reference ${CMAKE_CURRENT_BINARY_DIR}/ops/reference)
target_compile_definitions(ops_tests PRIVATE MOXIE_REFERENCE_DIR="${reference}")
add_test(NAME ops_reference COMMAND ${oracle} ${CMAKE_CURRENT_SOURCE_DIR}/ops/reference.py ${reference})
set_tests_properties(ops_reference PROPERTIES FIXTURES_SETUP reference)
set_tests_properties(ops PROPERTIES FIXTURES_REQUIRED reference)
if(NOT EXISTS ${oracle})
  set_tests_properties(ops_reference PROPERTIES DISABLED ON)
endif()
