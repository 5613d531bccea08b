# The MPI plugin, which is left out where there is no MPICH.

set(MOXIE_MPI ${PROJECT_SOURCE_DIR}/.deps/mpi CACHE PATH "An MPICH to build the MPI plugin with")
if(NOT EXISTS ${MOXIE_MPI}/include/mpi.h)
  return()
endif()

moxie_add_plugin(mpi mpi_transport.cc)
target_include_directories(moxie_mpi SYSTEM PRIVATE ${MOXIE_MPI}/include)
target_compile_definitions(moxie_mpi PRIVATE MPICH_SKIP_MPICXX)
target_link_libraries(moxie_mpi PRIVATE ${MOXIE_MPI}/lib/libmpi.so)
# A RUNPATH, so a cluster's own MPICH in LD_LIBRARY_PATH comes first.
file(CREATE_LINK ${MOXIE_MPI} ${PROJECT_BINARY_DIR}/mpi SYMBOLIC)
set_property(TARGET moxie_mpi APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../mpi/lib")
target_link_options(moxie_mpi PRIVATE LINKER:--enable-new-dtags)
add_dependencies(moxie moxie_mpi)

# Only the launcher: the environment's other programs would hide the user's.
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
foreach(program mpiexec hydra_pmi_proxy)
  file(CREATE_LINK ${MOXIE_MPI}/bin/${program} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${program} SYMBOLIC)
endforeach()
