# Puts shared dependencies beside libmoxie.so under private sonames, so that the library loads in
# any host (the JVM, R, Julia, Python), whatever that host has loaded, and can be moved.

find_program(PATCHELF patchelf REQUIRED)
set(bundle ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(MAKE_DIRECTORY ${bundle})

function(moxie_run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# conda-forge builds with a newer compiler than most hosts have; see cxxabi_shim.c.
function(moxie_shim_cxxabi library)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers)
  if(NOT headers MATCHES "CXXABI_1\\.3\\.15")
    return()
  endif()
  string(REGEX MATCHALL "(GLIBCXX|CXXABI)_[0-9.]+" versions "${headers}")
  list(REMOVE_ITEM versions CXXABI_1.3.15)
  list(JOIN versions " {};\n" empty_versions)
  set(script ${PROJECT_BINARY_DIR}/cxxabi_shim.map)
  file(WRITE ${script} "${empty_versions} {};\nCXXABI_1.3.15 { __cxa_call_terminate; };\n")
  moxie_run(${CMAKE_C_COMPILER} -O2 -shared -fPIC ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cxxabi_shim.c
            -Wl,-soname,libmoxie_cxxabi.so -Wl,--version-script=${script} -lstdc++
            -o ${bundle}/libmoxie_cxxabi.so)
  moxie_run(${PATCHELF} --replace-needed libstdc++.so.6 libmoxie_cxxabi.so ${library})
  moxie_run(${PATCHELF} --add-needed libstdc++.so.6 ${library})
endfunction()

# A private soname is not enough where the host has made its own copy's symbols global: the loader
# would prefer those. So this gives every symbol of a C library a prefix, and writes a header of
# macros with which our code asks for the new names.
function(moxie_rename_symbols library header)
  execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${library}
                  OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " [BDRT] [A-Za-z0-9_]+" symbols "${table}")
  list(TRANSFORM symbols REPLACE "^ . (.*)" "\\1 moxie_\\1\n")
  file(WRITE ${header}.map ${symbols})
  moxie_run(${PATCHELF} --rename-dynamic-symbols ${header}.map ${library})
  list(TRANSFORM symbols PREPEND "#define ")
  file(WRITE ${header} ${symbols})
endfunction()

# The same for a C++ library, whose symbols spell out their namespace. Our code is compiled with a
# macro that gives it the new name.
function(moxie_rename_namespace library namespace)
  string(LENGTH ${namespace} length)
  string(LENGTH moxie_${namespace} new_length)
  execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${library}
                  OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "_Z[A-Za-z0-9_]*${length}${namespace}[A-Za-z0-9_]*" symbols "${table}")
  set(map "")
  foreach(symbol IN LISTS symbols)
    string(REPLACE ${length}${namespace} ${new_length}moxie_${namespace} renamed ${symbol})
    string(APPEND map "${symbol} ${renamed}\n")
  endforeach()
  file(WRITE ${PROJECT_BINARY_DIR}/bundled/${namespace}.map "${map}")
  moxie_run(${PATCHELF} --rename-dynamic-symbols ${PROJECT_BINARY_DIR}/bundled/${namespace}.map ${library})
endfunction()

# Defines the target bundled::NAME, a private copy of an imported shared library. With
# RENAME_SYMBOLS, include <moxie_NAME_names.h> before the library's own headers. RENAME_NAMESPACE
# renames the namespace NAME.
function(moxie_bundle name imported)
  cmake_parse_arguments(PARSE_ARGV 2 option "RENAME_SYMBOLS;RENAME_NAMESPACE" "" "")
  get_target_property(original ${imported} LOCATION)
  get_target_property(includes ${imported} INTERFACE_INCLUDE_DIRECTORIES)
  file(REAL_PATH ${original} original)
  set(copy ${bundle}/libmoxie_${name}.so)
  set(generated ${PROJECT_BINARY_DIR}/bundled)
  if(option_RENAME_SYMBOLS)
    list(APPEND includes ${generated})
  endif()
  if(${original} IS_NEWER_THAN ${copy})
    set(partial ${copy}.partial)
    file(COPY_FILE ${original} ${partial})
    moxie_run(${PATCHELF} --set-soname libmoxie_${name}.so ${partial})
    moxie_run(${PATCHELF} --set-rpath "$ORIGIN" ${partial})
    moxie_shim_cxxabi(${partial})
    if(option_RENAME_SYMBOLS)
      moxie_rename_symbols(${partial} ${generated}/moxie_${name}_names.h)
    elseif(option_RENAME_NAMESPACE)
      moxie_rename_namespace(${partial} ${name})
    endif()
    file(RENAME ${partial} ${copy})
  endif()
  set_property(GLOBAL APPEND PROPERTY moxie_bundled libmoxie_${name}.so)
  add_library(bundled::${name} SHARED IMPORTED GLOBAL)
  set_target_properties(bundled::${name} PROPERTIES
    IMPORTED_LOCATION ${copy}
    IMPORTED_SONAME libmoxie_${name}.so
    INTERFACE_INCLUDE_DIRECTORIES "${includes}")
  if(option_RENAME_NAMESPACE)
    target_compile_definitions(bundled::${name} INTERFACE ${name}=moxie_${name})
  endif()
endfunction()

# Sets `runtime_libraries` to the files that a language package carries, which leaves plugins out,
# and lists them in libraries.txt.
function(moxie_list_runtime_libraries)
  get_property(bundled GLOBAL PROPERTY moxie_bundled)
  file(GLOB shim RELATIVE ${bundle} ${bundle}/libmoxie_cxxabi.so)
  set(libraries libmoxie.so ${bundled} ${shim})
  list(JOIN libraries "\n" lines)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/libraries.txt CONTENT "${lines}\n")
  set(runtime_libraries ${libraries} PARENT_SCOPE)
endfunction()
