# memprof::markers   the include path of memprof.h
# memprof::memprof   the tool
# memprof_add_test(NAME name [RULES flag...] COMMAND target-or-program [argument...])
#                    a test that runs the command under `memprof check`
get_filename_component(_memprof_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

if(NOT TARGET memprof::memprof)
  add_executable(memprof::memprof IMPORTED)
  set_target_properties(memprof::memprof PROPERTIES IMPORTED_LOCATION "${_memprof_prefix}/bin/memprof")
  add_library(memprof::markers INTERFACE IMPORTED)
  set_target_properties(memprof::markers PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_memprof_prefix}/include")
endif()

function(memprof_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 TEST "" "NAME" "RULES;COMMAND")
  list(POP_FRONT TEST_COMMAND program)
  if(TARGET "${program}")
    set(program "$<TARGET_FILE:${program}>")
  endif()
  string(MAKE_C_IDENTIFIER "${TEST_NAME}" file)
  add_test(NAME "${TEST_NAME}"
           COMMAND memprof::memprof check -o "${file}.pb" ${TEST_RULES} -- "${program}" ${TEST_COMMAND})
endfunction()
