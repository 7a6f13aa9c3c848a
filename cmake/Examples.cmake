# Builds data/studies/ into the program: examples.inc holds a row {name, title, bytes} for each file.
find_embedded(example_files ${PROJECT_SOURCE_DIR}/data/studies/*.yaml ${PROJECT_SOURCE_DIR}/data/studies/*.csv)

set(example_rows "")
foreach(path IN LISTS example_files)
  get_filename_component(name ${path} NAME)
  string(REGEX REPLACE "\\.yaml$" "" name ${name})
  file(READ ${path} text)
  if(text MATCHES "\ntitle: *\"?([^\n\"]*)")
    set(title "${CMAKE_MATCH_1}")
  else()
    set(title "(a design table, to save beside its study)")
  endif()
  embedded_bytes(${path} bytes)
  string(APPEND example_rows "{\"${name}\", \"${title}\", (const unsigned char[])${bytes}},\n")
endforeach()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/examples.inc CONTENT "@example_rows@" @ONLY)
target_include_directories(tippe_cli PRIVATE ${PROJECT_BINARY_DIR}/generated)
