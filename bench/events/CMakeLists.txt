find_library(SUNDIALS_ARKODE_LIBRARY sundials_arkode REQUIRED)
find_library(SUNDIALS_SERIAL_LIBRARY sundials_nvecserial REQUIRED)

add_executable(events_sundials events_sundials.c)
target_include_directories(events_sundials PRIVATE ../penalty)
target_compile_options(events_sundials PRIVATE -O3 -march=native -fno-math-errno -ffp-contract=fast)
target_link_libraries(events_sundials PRIVATE ${SUNDIALS_ARKODE_LIBRARY} ${SUNDIALS_SERIAL_LIBRARY} m)
