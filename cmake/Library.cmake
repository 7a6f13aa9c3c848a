# tippe_internal: all of src/ but the command line, and kernels/ once for each instruction set.
add_library(tippe_settings INTERFACE)
target_include_directories(tippe_settings INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
target_compile_definitions(tippe_settings INTERFACE _GNU_SOURCE TP_VERSION="${PROJECT_VERSION}")
# A row's bits must not depend on the compiler: it fuses nothing that the source does not.
target_compile_options(tippe_settings INTERFACE
  -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wstrict-prototypes $<$<BOOL:${TIPPE_WERROR}>:-Werror>)
target_link_libraries(tippe_settings INTERFACE tippe_dependencies)
if(TIPPE_FUZZ)
  target_compile_options(tippe_settings INTERFACE -fsanitize=fuzzer-no-link)
endif()
if(TIPPE_SANITIZE OR TIPPE_FUZZ)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_compile_definitions(tippe_settings INTERFACE TP_SANITIZED)
  target_compile_options(tippe_settings INTERFACE ${sanitizers})
  target_link_options(tippe_settings INTERFACE ${sanitizers})
endif()

set(instruction_sets generic)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  list(APPEND instruction_sets avx2 avx512)
  target_compile_definitions(tippe_settings INTERFACE TP_X86)
endif()
set(flags_avx2 -mavx2 -mfma)
set(flags_avx512 -mavx512f -mavx512dq -mavx512vl -mfma)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/((cli|api)/[^/]*|run/launcher\\.c)$")
add_library(tippe_internal STATIC ${library_sources})
target_link_libraries(tippe_internal PUBLIC tippe_settings)

file(GLOB api_sources CONFIGURE_DEPENDS src/api/*.c)
add_library(tippe_api OBJECT ${api_sources})
target_link_libraries(tippe_api PRIVATE tippe_settings)
target_sources(tippe_internal PRIVATE $<TARGET_OBJECTS:tippe_api>)

file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS kernels/*.c)
foreach(isa IN LISTS instruction_sets)
  string(TOUPPER ${isa} upper)
  add_library(tippe_kernels_${isa} OBJECT ${kernel_sources})
  target_compile_definitions(tippe_kernels_${isa} PRIVATE TP_KERNEL_${upper})
  target_compile_options(tippe_kernels_${isa} PRIVATE ${flags_${isa}})
  target_link_libraries(tippe_kernels_${isa} PRIVATE tippe_settings)
  # Parsers spend little time in the kernels, and clang takes minutes to optimise them with the fuzzer's counters in.
  target_compile_options(tippe_kernels_${isa} PRIVATE $<$<BOOL:${TIPPE_FUZZ}>:-O0>)
  target_sources(tippe_internal PRIVATE $<TARGET_OBJECTS:tippe_kernels_${isa}>)
endforeach()
