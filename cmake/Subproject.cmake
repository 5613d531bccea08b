# What FetchContent and add_subdirectory give: the targets of find_package(Moxie). The library is
# built apart, by `make`, so neither project's flags, build type or dependencies reach the other.

set(prefix ${PROJECT_SOURCE_DIR}/build)
find_program(MOXIE_MAKE make REQUIRED)
add_custom_target(moxie_build
  COMMAND ${CMAKE_COMMAND} -E env --unset=MAKEFLAGS ${MOXIE_MAKE} bindings-cpp BUILD=build
  BYPRODUCTS ${prefix}/lib/libmoxie.so
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  USES_TERMINAL VERBATIM)

file(MAKE_DIRECTORY ${prefix}/include)
configure_file(bindings/cpp/MoxieConfig.cmake ${prefix}/lib/cmake/Moxie/MoxieConfig.cmake COPYONLY)
include(${prefix}/lib/cmake/Moxie/MoxieConfig.cmake)
set_target_properties(Moxie::moxie Moxie::mxnet PROPERTIES IMPORTED_GLOBAL ON)
add_dependencies(Moxie::mxnet moxie_build)
