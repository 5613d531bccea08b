# Defines the target onnx_schema: what protoc makes of the schema in ONNX's own package.

set(schema_environment ${PROJECT_SOURCE_DIR}/.deps/schema)
execute_process(
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/install-environment environments/schema.yml ${schema_environment}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
find_path(ONNX_SCHEMA_FOLDER onnx.proto REQUIRED NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH
  PATHS ${schema_environment} PATH_SUFFIXES lib/python3.11/site-packages/onnx usr/include/onnx)
find_program(PROTOC protoc REQUIRED)

set(generated ${PROJECT_BINARY_DIR}/schema)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${generated}/onnx.pb.cc ${generated}/onnx.pb.h
  COMMAND ${PROTOC} --cpp_out=lite:${generated} --proto_path=${ONNX_SCHEMA_FOLDER} onnx.proto
  DEPENDS ${ONNX_SCHEMA_FOLDER}/onnx.proto)

add_library(onnx_schema STATIC ${generated}/onnx.pb.cc)
target_include_directories(onnx_schema SYSTEM PUBLIC ${generated})
target_link_libraries(onnx_schema PUBLIC bundled::protobuf)
# It is not ours to lint.
target_compile_options(onnx_schema PRIVATE -w)
set_target_properties(onnx_schema PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
