# Every build compiles the targets, so that they keep up with the ABI. Only `make fuzz` links them.
add_library(fuzz_targets OBJECT targets.cc)
target_include_directories(fuzz_targets PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(fuzz_targets PRIVATE -O0)
target_link_libraries(fuzz_targets PUBLIC moxie bundled::fmt)

if(MOXIE_FUZZ)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_targets ${ZLIB_ARCHIVE})
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
