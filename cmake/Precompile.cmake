# Parses the standard library's headers, fmt's and any further ones once for a whole target.

function(moxie_precompile target)
  set(headers algorithm array atomic cmath functional map memory mutex numeric optional ranges set
              span string unordered_map variant vector fmt/format.h fmt/ranges.h ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  target_precompile_headers(${target} PRIVATE ${headers})
  # Without these, ccache could not keep what is compiled with the header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>
    "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
endfunction()
