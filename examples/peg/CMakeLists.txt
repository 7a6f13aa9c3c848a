cmake_minimum_required(VERSION 3.21)
project(peg LANGUAGES C)

if(NOT TARGET tippe::tippe)
  find_package(tippe 0.1 REQUIRED)
endif()
add_executable(peg peg.c)
target_link_libraries(peg PRIVATE tippe::tippe)
