# The program without MPI, and with calls that fail on demand.
add_executable(tippe_faulty inject.c ${PROJECT_SOURCE_DIR}/src/run/launcher.c)
target_link_libraries(tippe_faulty PRIVATE tippe_cli)
set_target_properties(tippe_faulty PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
foreach(name malloc calloc realloc aligned_alloc strdup fsync fdatasync mkdir rename unlink unlinkat pwrite open)
  target_link_options(tippe_faulty PRIVATE LINKER:--wrap=${name})
endforeach()
