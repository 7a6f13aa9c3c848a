# Builds a report's style sheet and scripts into the library: src/report/assets/scene.js becomes tp_asset_scene_js.
find_embedded(asset_files ${PROJECT_SOURCE_DIR}/src/report/assets/*)

set(asset_arrays "")
foreach(path IN LISTS asset_files)
  get_filename_component(name ${path} NAME)
  string(MAKE_C_IDENTIFIER tp_asset_${name} name)
  embedded_bytes(${path} bytes)
  string(APPEND asset_arrays "const unsigned char ${name}[] = ${bytes};\n")
endforeach()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/report_assets.c CONTENT "@asset_arrays@" @ONLY)
target_sources(tippe_internal PRIVATE ${PROJECT_BINARY_DIR}/generated/report_assets.c)
