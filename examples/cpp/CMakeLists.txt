# source build/activate && cmake -S examples/cpp -B build/my-examples && cmake --build build/my-examples
cmake_minimum_required(VERSION 3.20)
project(MoxieExamples LANGUAGES CXX)
find_package(Moxie REQUIRED)

foreach(name classify_images train_lenet)
  add_executable(${name} ${name}.cc)
  target_link_libraries(${name} PRIVATE Moxie::moxie)
endforeach()

# These are written as programs for MXNet were.
foreach(name char_rnn extract_features mlp_csv resnet_records)
  add_executable(${name} mxnet-cpp/${name}.cc)
  target_link_libraries(${name} PRIVATE Moxie::mxnet)
  set_target_properties(${name} PROPERTIES CXX_STANDARD 11)
endforeach()
