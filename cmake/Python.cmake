# What `pip install` puts beside python/tippe: the library and the program.
set_target_properties(tippe tippe_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
# A wheel holds no symbolic links, so the library has one name.
set_property(TARGET tippe_shared PROPERTY VERSION)
set_property(TARGET tippe_shared PROPERTY SOVERSION)
install(TARGETS tippe RUNTIME DESTINATION tippe/bin)
install(TARGETS tippe_shared LIBRARY DESTINATION tippe/lib)
install(FILES python/tippe_command.py DESTINATION .)
file(READ src/sampling/joe_kuo.inc sobol_head LIMIT 4096)
string(REGEX MATCH "^/\\*([^*]|\\*[^/])*\\*/" sobol_licence "${sobol_head}")
file(WRITE ${PROJECT_BINARY_DIR}/sobol-direction-numbers "${sobol_licence}\n")
install(FILES ${PROJECT_BINARY_DIR}/sobol-direction-numbers DESTINATION ${SKBUILD_METADATA_DIR}/licenses)

# scripts/wheel links HDF5 and OpenBLAS from their archives. Their names are hidden, so they cannot meet those of h5py's,
# netCDF4's or NumPy's copies.
set(TIPPE_WHEEL_LICENCES "" CACHE PATH "For a self-contained wheel: the folder with the licences of what it holds")
if(TIPPE_WHEEL_LICENCES)
  install(DIRECTORY ${TIPPE_WHEEL_LICENCES}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
  foreach(target tippe tippe_shared)
    target_sources(${target} PRIVATE packaging/wheel/archives.c)
    target_link_libraries(${target} PRIVATE -Wl,--push-state,--no-as-needed sz z -Wl,--pop-state)
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:--no-undefined LINKER:--gc-sections
      LINKER:--wrap=stdin,--wrap=stdout,--wrap=stderr)
  endforeach()
endif()
