find_library(SUNDIALS_ARKODE_LIBRARY sundials_arkode REQUIRED)
find_library(SUNDIALS_SERIAL_LIBRARY sundials_nvecserial REQUIRED)

foreach(peer rattle_scalar rattle_sundials)
  add_executable(${peer} ${peer}.c)
  target_compile_options(${peer} PRIVATE -O3 -march=native -fno-math-errno -ffp-contract=fast)
  target_link_libraries(${peer} PRIVATE m)
endforeach()
target_link_libraries(rattle_sundials PRIVATE ${SUNDIALS_ARKODE_LIBRARY} ${SUNDIALS_SERIAL_LIBRARY})
