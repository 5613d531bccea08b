# With its folder on LD_LIBRARY_PATH, the plugin takes it for NVIDIA's driver.
file(GLOB sources CONFIGURE_DEPENDS emulator/*.cc)
add_library(gpu_emulator SHARED ${sources})
target_link_libraries(gpu_emulator PRIVATE cuda_headers)
target_compile_definitions(gpu_emulator PRIVATE EMULATOR_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}/emulator")
target_compile_options(gpu_emulator PRIVATE -O1)
set_target_properties(gpu_emulator PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/emulator)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/emulator)
file(CREATE_LINK libcuda.so.1 ${PROJECT_BINARY_DIR}/emulator/libnccl.so.2 SYMBOLIC)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(gpu_tests ${sources} ../ops/running.cc ../ops/sample.cc)
moxie_link_tests(gpu_tests moxie bundled::fmt Threads::Threads)
target_compile_definitions(gpu_tests PRIVATE MOXIE_REFERENCE_DIR="")
add_dependencies(gpu_tests moxie_cuda gpu_emulator)

# Running the whole sample table on the emulator is one of the long tests.
set(emulated LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/emulator
             MOXIE_CACHE_DIR=${PROJECT_BINARY_DIR}/gpu-cache MOXIE_TF32=0)
add_test(NAME gpu_emulated COMMAND gpu_tests "~[samples]~[.]")
add_test(NAME gpu_kernels_compile COMMAND gpu_tests [compile])
set_tests_properties(gpu_emulated PROPERTIES ENVIRONMENT "${emulated}")
set_tests_properties(gpu_kernels_compile PROPERTIES ENVIRONMENT "${emulated};MOXIE_EMULATOR_IDLE=1")
