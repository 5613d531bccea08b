# libmoxie_cuda.so. MOXIE_CUDA is a folder with CUDA, cuDNN and NCCL, laid out as conda lays them.
set(target_folder ${MOXIE_CUDA}/targets/${CMAKE_SYSTEM_PROCESSOR}-linux)
add_library(cuda_headers INTERFACE)
target_include_directories(cuda_headers SYSTEM INTERFACE ${target_folder}/include ${MOXIE_CUDA}/include)

# The driver comes first, so that its absence is the one that users are told of.
foreach(name cuda nvrtc cublasLt cudnn)
  find_library(${name}_LIBRARY ${name} REQUIRED NO_DEFAULT_PATH
               PATHS ${target_folder}/lib ${MOXIE_CUDA}/lib ${target_folder}/lib/stubs)
  list(APPEND libraries ${${name}_LIBRARY})
endforeach()

file(GLOB device_files CONFIGURE_DEPENDS kernels/device/*.cuh)
add_custom_command(OUTPUT device_files.cc DEPENDS kernels/embed.cmake ${device_files}
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=device_files.cc -P ${CMAKE_CURRENT_SOURCE_DIR}/kernels/embed.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/device_files.cc)
moxie_add_plugin(cuda ${sources} ../expression.cc ../layout.cc ../primitives.cc ../../base/file.cc
                 ../cpu/resample_filter.cc)
target_link_libraries(moxie_cuda PRIVATE cuda_headers ${libraries})
moxie_precompile(moxie_cuda)
# NVIDIA's libraries are found by soname: on the loader's path, or in `cuda` beside our `lib`.
set_target_properties(moxie_cuda PROPERTIES INSTALL_RPATH "$ORIGIN;$ORIGIN/../cuda/lib;$ORIGIN/../cuda/lib64")
file(CREATE_LINK ${MOXIE_CUDA} ${PROJECT_BINARY_DIR}/cuda SYMBOLIC)
