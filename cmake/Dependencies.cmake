# Every dependency is found through CMAKE_PREFIX_PATH, so that cluster modules and conda work like Debian's packages.
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(Threads REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C HL)
if(TIPPE_MPI)
  find_package(MPI 3 COMPONENTS C)
endif()

if(NOT DEFINED BLA_VENDOR)
  set(BLA_VENDOR OpenBLAS)
endif()
find_package(BLAS REQUIRED)
find_path(CBLAS_INCLUDE_DIR cblas.h PATH_SUFFIXES openblas openblas-openmp REQUIRED)
find_path(LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas REQUIRED)
# Most builds of OpenBLAS hold LAPACKE; Debian's has it apart.
find_library(LAPACKE_LIBRARY NAMES lapacke openblas REQUIRED)

find_path(YAML_INCLUDE_DIR yaml.h REQUIRED)
find_library(YAML_LIBRARY yaml REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

add_library(tippe_dependencies INTERFACE)
target_include_directories(tippe_dependencies SYSTEM INTERFACE
  ${HDF5_INCLUDE_DIRS} ${CBLAS_INCLUDE_DIR} ${LAPACKE_INCLUDE_DIR} ${YAML_INCLUDE_DIR} ${RANDOM123_INCLUDE_DIR})
target_link_libraries(tippe_dependencies INTERFACE
  OpenMP::OpenMP_C Threads::Threads hdf5::hdf5_hl hdf5::hdf5 ${LAPACKE_LIBRARY} BLAS::BLAS ${YAML_LIBRARY} m)
if(BLA_VENDOR STREQUAL OpenBLAS)
  target_compile_definitions(tippe_dependencies INTERFACE TP_OPENBLAS)
endif()
