# Each topic's folder builds its own peers, into bench/ of the build tree.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
file(GLOB topics CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(topic IN LISTS topics)
  get_filename_component(folder ${topic} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
