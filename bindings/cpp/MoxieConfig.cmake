# What find_package(Moxie) reads. Both targets are the library with all its headers:
#
#   Moxie::moxie  also asks for C++20, which moxie/moxie.hpp needs
#   Moxie::mxnet  leaves the standard alone, for programs that were written for MXNet

if(TARGET Moxie::moxie)
  return()
endif()

get_filename_component(_moxie_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
add_library(Moxie::mxnet SHARED IMPORTED)
set_target_properties(Moxie::mxnet PROPERTIES
  IMPORTED_LOCATION "${_moxie_prefix}/lib/libmoxie.so"
  IMPORTED_SONAME libmoxie.so
  INTERFACE_INCLUDE_DIRECTORIES "${_moxie_prefix}/include")
unset(_moxie_prefix)

add_library(Moxie::moxie INTERFACE IMPORTED)
set_target_properties(Moxie::moxie PROPERTIES
  INTERFACE_LINK_LIBRARIES Moxie::mxnet
  INTERFACE_COMPILE_FEATURES cxx_std_20)
