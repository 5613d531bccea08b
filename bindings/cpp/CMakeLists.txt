# Lays the build folder out as an installed prefix is: bin, lib and include.

set(include ${PROJECT_BINARY_DIR}/include)
set(generated ${PROJECT_BINARY_DIR}/generated/cpp)
set(header_folders ${PROJECT_SOURCE_DIR}/capi/include ${CMAKE_CURRENT_SOURCE_DIR}/include)

foreach(folder ${header_folders})
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*)
  foreach(header ${headers})
    cmake_path(GET header PARENT_PATH parent)
    file(MAKE_DIRECTORY ${include}/${parent})
    file(CREATE_LINK ${folder}/${header} ${include}/${header} SYMBOLIC)
  endforeach()
endforeach()

# The generator loads the library, which Python cannot do with a sanitized or foreign one.
if(NOT MOXIE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  file(GLOB generator CONFIGURE_DEPENDS ../generator/*.py)
  add_custom_command(
    OUTPUT generated.stamp
    COMMAND scripts/install-environment environments/bindings.yml .deps/bindings
    COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=bindings .deps/bindings/bin/python -B -s
            -m generator $<TARGET_FILE:moxie> ${PROJECT_BINARY_DIR}/generated cpp
    # Their times are kept, so that nothing is compiled again without need.
    COMMAND cp -Rp ${generated}/. ${include}
    COMMAND ${CMAKE_COMMAND} -E touch ${CMAKE_CURRENT_BINARY_DIR}/generated.stamp
    DEPENDS moxie ${generator}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMENT "Generating the operators of C++"
    VERBATIM)
  add_custom_target(cpp_headers ALL DEPENDS generated.stamp)
  list(APPEND header_folders ${generated})
endif()

include(CMakePackageConfigHelpers)
set(package ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/cmake/Moxie)
configure_file(MoxieConfig.cmake ${package}/MoxieConfig.cmake COPYONLY)
write_basic_package_version_file(${package}/MoxieConfigVersion.cmake COMPATIBILITY SameMajorVersion)

# The library and the program find what they need from $ORIGIN, so plain copies work.
list(TRANSFORM header_folders APPEND /)
install(DIRECTORY ${header_folders} DESTINATION include)
install(PROGRAMS $<TARGET_FILE:moxie_cli> DESTINATION bin)
install(DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/ DESTINATION lib USE_SOURCE_PERMISSIONS
        PATTERN libmoxie_jni.so EXCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/moxie)
