find_package(Catch2 3 CONFIG REQUIRED)

# conda-forge's Catch2 needs the newer libstdc++ that is installed beside it.
get_target_property(catch_library Catch2::Catch2 LOCATION)
cmake_path(REPLACE_FILENAME catch_library libstdc++.so OUTPUT_VARIABLE catch_runtime)
if(NOT EXISTS ${catch_runtime})
  set(catch_runtime "")
endif()

# Builds every .cc file under the folder into the Catch2 program FOLDER_tests.
function(moxie_add_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cc)
  add_executable(${folder}_tests ${sources})
  target_include_directories(${folder}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${folder}_tests PRIVATE MOXIE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${folder}_tests PRIVATE -O0)
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} Catch2::Catch2WithMain ${catch_runtime})
  add_test(NAME ${folder} COMMAND ${folder}_tests)
endfunction()

moxie_add_tests(engine moxie_foundation)
moxie_add_tests(core moxie_core)
foreach(folder abi ops)
  moxie_add_tests(${folder}
    moxie bundled::fmt nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

# Not linked to the library, so that it can load and unload it.
add_executable(abi_host abi/host.c)
target_include_directories(abi_host PRIVATE ${PROJECT_SOURCE_DIR}/capi/include)
target_link_libraries(abi_host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
add_dependencies(abi_tests abi_host)
target_link_libraries(abi_tests PRIVATE dlpack::dlpack)
target_compile_definitions(abi_tests PRIVATE
  MOXIE_HOST="$<TARGET_FILE:abi_host>" MOXIE_LIBRARY="$<TARGET_FILE:moxie>" MOXIE_NM="${CMAKE_NM}")

# The kernels that a CPU without AVX2 runs, which include oneDNN's for every convolution.
add_test(NAME baseline_kernels COMMAND abi_tests [kernels])
set_tests_properties(baseline_kernels PROPERTIES ENVIRONMENT MOXIE_MAX_SIMD=baseline)

add_subdirectory(docs)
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
