find_library(SUNDIALS_CVODE_LIBRARY sundials_cvode REQUIRED)

foreach(peer slider_crank_scalar tippe_top_scalar flywheel_cvode)
  add_executable(${peer} ${peer}.c)
  target_include_directories(${peer} PRIVATE ../penalty)
  target_compile_options(${peer} PRIVATE -O3 -march=native -fno-math-errno -ffp-contract=fast)
  target_link_libraries(${peer} PRIVATE m)
endforeach()
target_link_libraries(flywheel_cvode PRIVATE ${SUNDIALS_CVODE_LIBRARY})
