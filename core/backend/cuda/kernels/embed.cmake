# cmake -DOUTPUT=FILE -P embed.cmake writes the files of device/ as the entries of a C++ table.
file(GLOB paths ${CMAKE_CURRENT_LIST_DIR}/device/*.cuh)
set(entries "")
foreach(path ${paths})
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND entries "{\"${name}\", R\"cuh(${text})cuh\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"backend/cuda/kernels/device_files.h\"
std::map<std::string_view, std::string_view> moxie::cuda::device_files() {
return {${entries}};
}
")
