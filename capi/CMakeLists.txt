file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_library(moxie SHARED ${sources})
target_include_directories(moxie PUBLIC include)
target_link_libraries(moxie PRIVATE moxie_core dlpack::dlpack)
moxie_precompile(moxie)
set_source_files_properties(moxie_runtime.cc PROPERTIES
  COMPILE_DEFINITIONS MOXIE_VERSION="${PROJECT_VERSION}")

# Only the ABI is exported, so nothing collides with the host's own libraries. The library is never
# unloaded, because its threads outlive dlclose.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(moxie PRIVATE
  LINKER:--version-script=${exports} LINKER:--exclude-libs,ALL LINKER:--as-needed LINKER:-z,nodelete)
if(NOT MOXIE_SANITIZE)  # a sanitizer's runtime may come from the program
  target_link_options(moxie PRIVATE LINKER:-z,defs)
endif()
set_target_properties(moxie PROPERTIES
  LINK_DEPENDS ${exports} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
file(CREATE_LINK libmoxie.so ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libmxnet.so SYMBOLIC)

configure_file(activate.in ${PROJECT_BINARY_DIR}/activate @ONLY)
configure_file(moxie.pc.in ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/pkgconfig/moxie.pc @ONLY)
