add_executable(cluster_rows rows.c)
target_link_libraries(cluster_rows PRIVATE tippe_internal)

if(TIPPE_MPI AND MPI_C_FOUND)
  add_executable(cluster_coordinator coordinator.c ${PROJECT_SOURCE_DIR}/src/run/launcher.c)
  target_compile_definitions(cluster_coordinator PRIVATE TP_MPI)
  target_link_libraries(cluster_coordinator PRIVATE tippe_internal MPI::MPI_C)
endif()
