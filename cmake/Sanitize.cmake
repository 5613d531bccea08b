# Builds with the sanitizers of MOXIE_SANITIZE.

set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
add_compile_options(-fsanitize=${MOXIE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
add_link_options(-fsanitize=${MOXIE_SANITIZE})
if(NOT MOXIE_SANITIZE MATCHES address)
  return()
endif()
add_compile_definitions(_GLIBCXX_ASSERTIONS)

# The rest saves compile time. These check every use of a pointer, and find little more than ASan.
add_compile_options(-fno-sanitize=null,alignment,object-size,pointer-overflow,vptr)
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-fsanitize-address-outline-instrumentation>)

function(moxie_adapt_targets_to_sanitizers)
  if(MOXIE_FUZZ)
    foreach(target moxie_foundation moxie_core moxie_onnx moxie)
      target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
    endforeach()
  endif()

  # Vector kernels are compiled only for this machine, and guide no fuzzer. Users' numbers are cast
  # as the processor does it.
  file(GLOB kernels ${PROJECT_SOURCE_DIR}/core/backend/cpu/simd/*.cc)
  set(in_core SOURCE ${kernels} TARGET_DIRECTORY moxie_core)
  set_property(${in_core} APPEND PROPERTY COMPILE_OPTIONS
    -march=native -DHWY_COMPILE_ONLY_STATIC -fno-sanitize=float-cast-overflow
    "$<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=fuzzer-no-link;-fno-vectorize;-Wno-pass-failed>")
endfunction()
cmake_language(DEFER CALL moxie_adapt_targets_to_sanitizers)
