# libFuzzer programs for the parsers. They need clang; scripts/fuzz builds and runs them.
foreach(name study expression table drawing mesh dat journal)
  add_executable(fuzz_${name} fuzz_${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE tippe_internal)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
target_link_options(fuzz_journal PRIVATE LINKER:--wrap=tp_checksum)
