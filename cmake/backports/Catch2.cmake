# Lets tests that are written for Catch2 3 build with Catch2 2.
set(folder ${CMAKE_CURRENT_BINARY_DIR}/catch)
foreach(header catch_approx catch_test_macros generators/catch_generators
               generators/catch_generators_range matchers/catch_matchers_container_properties
               matchers/catch_matchers_floating_point matchers/catch_matchers_string
               matchers/catch_matchers_vector)
  file(CONFIGURE OUTPUT ${folder}/catch2/${header}.hpp CONTENT "#include <catch2/version3.h>\n")
endforeach()
target_include_directories(Catch2::Catch2 INTERFACE ${folder})
