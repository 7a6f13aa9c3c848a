# The files that match some patterns, for building into the program. A change to them configures the build again.
function(find_embedded result)
  file(GLOB paths CONFIGURE_DEPENDS ${ARGN})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${paths})
  set(${result} ${paths} PARENT_SCOPE)
endfunction()

# A C initialiser of a file's bytes and a final 0. A string literal could not be as long.
function(embedded_bytes path result)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  set(${result} "{${bytes}0}" PARENT_SCOPE)
endfunction()
