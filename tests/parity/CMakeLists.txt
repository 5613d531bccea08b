add_executable(parity_predict predict.c)
target_include_directories(parity_predict PRIVATE ${PROJECT_SOURCE_DIR}/capi/include)
target_link_libraries(parity_predict PRIVATE ${CMAKE_DL_LIBS})
