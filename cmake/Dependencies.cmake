# Every dependency is found through CMAKE_PREFIX_PATH, so that cluster modules and conda work like Debian's packages.
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C HL)
if(TIPPE_MPI OR HDF5_IS_PARALLEL)
  find_package(MPI 3 COMPONENTS C)
endif()
if(HDF5_IS_PARALLEL AND NOT MPI_C_FOUND)
  message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} is a parallel build, whose header needs MPI's. "
    "Load the MPI that it was built with, or name a serial HDF5 with -DHDF5_ROOT.")
endif()

if(NOT DEFINED BLA_VENDOR)
  set(BLA_VENDOR OpenBLAS)
endif()
find_package(BLAS REQUIRED)
find_path(CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas openblas-openmp REQUIRED)
find_path(LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas REQUIRED)
# Most builds of OpenBLAS hold LAPACKE; Debian's has it apart.
find_library(LAPACKE_LIBRARY NAMES lapacke openblas REQUIRED)

# These have one header and one library each, named alike.
set(TIPPE_PLAIN_INCLUDE_DIRS)
set(TIPPE_PLAIN_LIBRARIES)
foreach(name yaml utf8proc xxhash jansson)
  string(TOUPPER ${name} upper)
  find_path(${upper}_INCLUDE_DIR ${name}.h REQUIRED)
  find_library(${upper}_LIBRARY ${name} REQUIRED)
  list(APPEND TIPPE_PLAIN_INCLUDE_DIRS ${${upper}_INCLUDE_DIR})
  list(APPEND TIPPE_PLAIN_LIBRARIES ${${upper}_LIBRARY})
endforeach()
find_path(QHULL_INCLUDE_DIR libqhull_r/qhull_ra.h REQUIRED)
find_library(QHULL_LIBRARY qhull_r REQUIRED)
list(APPEND TIPPE_PLAIN_INCLUDE_DIRS ${QHULL_INCLUDE_DIR})
list(APPEND TIPPE_PLAIN_LIBRARIES ${QHULL_LIBRARY})
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

add_library(tippe_dependencies INTERFACE)
target_include_directories(tippe_dependencies SYSTEM INTERFACE
  ${HDF5_INCLUDE_DIRS} ${CBLAS_INCLUDE_DIR} ${LAPACKE_INCLUDE_DIR} ${TIPPE_PLAIN_INCLUDE_DIRS} ${RANDOM123_INCLUDE_DIR})
target_link_libraries(tippe_dependencies INTERFACE
  OpenMP::OpenMP_C Threads::Threads hdf5::hdf5_hl hdf5::hdf5 ${LAPACKE_LIBRARY} BLAS::BLAS ${TIPPE_PLAIN_LIBRARIES} m)
# A parallel hdf5.h includes mpi.h, and FindHDF5 does not say where that is. Such a library works without MPI_Init.
if(HDF5_IS_PARALLEL)
  target_link_libraries(tippe_dependencies INTERFACE MPI::MPI_C)
endif()
if(BLA_VENDOR STREQUAL OpenBLAS)
  target_compile_definitions(tippe_dependencies INTERFACE TP_OPENBLAS)
endif()
