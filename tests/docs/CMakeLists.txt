# The C example of docs/training.md, as the body of a function.
set(manual ${PROJECT_SOURCE_DIR}/docs/training.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
file(READ ${manual} text)
string(REGEX MATCH "```c\n([^`]*)```" block "${text}")
set(example "${CMAKE_MATCH_1}")
file(CONFIGURE OUTPUT training_example.inc CONTENT "@example@" @ONLY)

add_executable(docs_training training.c)
target_include_directories(docs_training PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(docs_training PRIVATE moxie)
add_test(NAME docs_training COMMAND docs_training)
