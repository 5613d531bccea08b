set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-Wpedantic)

# It is given its library at run time.
add_executable(example_predict c/predict.c)
target_link_libraries(example_predict PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(example_predict PROPERTIES OUTPUT_NAME predict)

add_executable(example_train c/train.c)
target_link_libraries(example_train PRIVATE moxie)
set_target_properties(example_train PROPERTIES OUTPUT_NAME train)
