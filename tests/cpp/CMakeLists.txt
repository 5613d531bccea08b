# A project of its own, which `make test-cpp` builds against the package in the build folder.
cmake_minimum_required(VERSION 3.25)
project(MoxieCppTests LANGUAGES CXX)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Warnings in an imported target's headers would be hidden.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(-Wall -Wextra -Wpedantic -Werror)

find_package(Moxie REQUIRED)
enable_testing()

add_executable(modern_test modern_test.cc)
target_link_libraries(modern_test PRIVATE Moxie::moxie)
add_test(NAME modern COMMAND modern_test)

add_executable(mxnet_cpp_test mxnet_cpp_test.cc)
target_link_libraries(mxnet_cpp_test PRIVATE Moxie::mxnet)
set_target_properties(mxnet_cpp_test PROPERTIES CXX_STANDARD 11)
add_test(NAME mxnet_cpp COMMAND mxnet_cpp_test)

# test_cpp.py runs these.
add_subdirectory(../../examples/cpp examples)
add_executable(epoch ../../benchmarks/epoch/epoch.cc)
target_link_libraries(epoch PRIVATE Moxie::moxie)
