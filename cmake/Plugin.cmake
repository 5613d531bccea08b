# Defines the target moxie_NAME, the plugin libmoxie_NAME.so; see core/base/plugin.h.
#
# It has its own copies of the core's value types. Whatever holds state, such as the engine, the
# memory pools and the threads, exists only in the library, so linking to it fails.
function(moxie_add_plugin name)
  set(core ${PROJECT_SOURCE_DIR}/core)
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map)
  add_library(moxie_${name} MODULE ${ARGN} ${core}/base/error.cc ${core}/base/dtype.cc
              ${core}/base/shape.cc ${core}/base/text.cc)
  target_include_directories(moxie_${name} PRIVATE ${core})
  target_compile_definitions(moxie_${name} PRIVATE MOXIE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(moxie_${name} PRIVATE bundled::fmt Threads::Threads)
  target_link_options(moxie_${name} PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
  if(NOT MOXIE_SANITIZE)
    target_link_options(moxie_${name} PRIVATE LINKER:-z,defs)
  endif()
  set_target_properties(moxie_${name} PROPERTIES
    LINK_DEPENDS ${exports} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
endfunction()
