# libmoxie_jni.so, the native half of the Java package. Maven builds the rest.
file(GLOB sources CONFIGURE_DEPENDS src/main/cpp/*.cc)
add_library(moxie_jni SHARED ${sources})
target_include_directories(moxie_jni SYSTEM PRIVATE ${MOXIE_JDK}/include ${MOXIE_JDK}/include/linux)
target_link_libraries(moxie_jni PRIVATE moxie dlpack::dlpack)
set_target_properties(moxie_jni PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")

# What the jar carries, and unpacks when it is loaded.
set(libraries ${runtime_libraries} libmoxie_jni.so)
list(JOIN libraries "\n" lines)
file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/libraries.txt CONTENT "${lines}\n")
configure_file(activate.in activate @ONLY)
