# Apart, so that the engine's tests can be built without the rest.
file(GLOB foundation CONFIGURE_DEPENDS base/*.cc storage/*.cc engine/*.cc)
list(FILTER foundation EXCLUDE REGEX "/json.cc$")
add_library(moxie_foundation OBJECT ${foundation})
target_include_directories(moxie_foundation PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(moxie_foundation PUBLIC bundled::fmt Threads::Threads)
moxie_precompile(moxie_foundation)
set_source_files_properties(base/plugin.cc PROPERTIES
  COMPILE_DEFINITIONS MOXIE_VERSION="${PROJECT_VERSION}")

# An object library, because operators and kernels register themselves: an archive would drop them.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(REMOVE_ITEM sources ${foundation})
list(FILTER sources EXCLUDE REGEX "/core/(backend/cuda|kvstore/mpi)/")  # the plugins
list(FILTER sources EXCLUDE REGEX "/core/formats/onnx/")
if(has_onednn)
  list(FILTER sources EXCLUDE REGEX "/core/backend/cpu/without_dnnl.cc")
else()
  list(FILTER sources EXCLUDE REGEX "/core/backend/cpu/dnnl/")
endif()
add_library(moxie_core OBJECT ${sources})
target_sources(moxie_core INTERFACE $<TARGET_OBJECTS:moxie_foundation>)
target_link_libraries(moxie_core PUBLIC moxie_foundation PRIVATE ${core_libraries})
moxie_precompile(moxie_core)

# Apart, so that nothing else sees protobuf.
include(${PROJECT_SOURCE_DIR}/cmake/OnnxSchema.cmake)
file(GLOB onnx_sources CONFIGURE_DEPENDS formats/onnx/*.cc)
add_library(moxie_onnx OBJECT ${onnx_sources})
target_link_libraries(moxie_onnx PRIVATE moxie_foundation onnx_schema)
moxie_precompile(moxie_onnx onnx.pb.h)
target_sources(moxie_core INTERFACE $<TARGET_OBJECTS:moxie_onnx>)
target_link_libraries(moxie_core INTERFACE $<LINK_ONLY:onnx_schema>)

# Kernels rely on the vectorizer, which needs to know that nobody reads errno or floating-point
# traps. Results stay IEEE: NaN, infinity and the order of sums are kept. Users' integers wrap.
set(kernels ${sources})
list(FILTER kernels INCLUDE REGEX "/backend/cpu/simd/")
set(kernel_options -fno-math-errno -fno-trapping-math -fwrapv)
if(NOT MOXIE_SANITIZE OR MOXIE_SANITIZE STREQUAL thread)
  list(APPEND kernel_options -O3)
endif()
set_source_files_properties(${kernels} PROPERTIES
  COMPILE_OPTIONS "${kernel_options}" SKIP_PRECOMPILE_HEADERS ON)

if(MOXIE_SANITIZE STREQUAL thread)
  include(${PROJECT_SOURCE_DIR}/cmake/ThreadSanitizer.cmake)
endif()
