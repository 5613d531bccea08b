file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(moxie_cli ${sources})
set_target_properties(moxie_cli PROPERTIES OUTPUT_NAME moxie)
target_link_libraries(moxie_cli PRIVATE moxie bundled::fmt CLI11::CLI11 nlohmann_json::nlohmann_json)
