# Apart, so that the engine's tests can be built without the rest.
file(GLOB foundation CONFIGURE_DEPENDS base/*.cc storage/*.cc engine/*.cc)
add_library(moxie_foundation OBJECT ${foundation})
target_include_directories(moxie_foundation PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(moxie_foundation PUBLIC bundled::fmt Threads::Threads)

# An object library, because operators and kernels register themselves: an archive would drop them.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(REMOVE_ITEM sources ${foundation})
add_library(moxie_core OBJECT ${sources})
target_sources(moxie_core INTERFACE $<TARGET_OBJECTS:moxie_foundation>)
target_link_libraries(moxie_core
  PUBLIC moxie_foundation
  PRIVATE bundled::dnnl bundled::hwy bundled::jpeg nlohmann_json::nlohmann_json
          ${OPENBLAS_ARCHIVE} ${PNG_ARCHIVE} ${ZLIB_ARCHIVE})

# Kernels rely on the vectorizer, which needs to know that nobody reads errno or floating-point
# traps. Results stay IEEE: NaN, infinity and the order of sums are kept. Users' integers wrap.
set(kernels ${sources})
list(FILTER kernels INCLUDE REGEX "/backend/cpu/simd/")
set(kernel_options -fno-math-errno -fno-trapping-math -fwrapv)
if(NOT MOXIE_SANITIZE)
  list(APPEND kernel_options -O3)
endif()
set_source_files_properties(${kernels} PROPERTIES COMPILE_OPTIONS "${kernel_options}")
