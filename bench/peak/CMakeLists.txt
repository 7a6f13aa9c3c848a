add_executable(peak_share share.c)
target_compile_options(peak_share PRIVATE -march=native)
# The peak is that of FMAs, which the project's own flags would not make.
set_source_files_properties(share.c PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
target_link_libraries(peak_share PRIVATE tippe_internal)
target_link_options(peak_share PRIVATE LINKER:--wrap=tp_program_begin)
