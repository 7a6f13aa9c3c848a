add_executable(rigid_crossover crossover.c)
target_link_libraries(rigid_crossover PRIVATE tippe_internal)

add_library(rigid_blas_clock MODULE blas_clock.c)
target_link_libraries(rigid_blas_clock PRIVATE tippe_settings ${CMAKE_DL_LIBS})
set_target_properties(rigid_blas_clock PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
