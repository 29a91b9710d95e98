# These run on the stand-in, as Xilinx's headers would take many minutes at real sizes. They leave out
# MODMILL_FAST_SIM, so every RAM distance and port is checked.
function(fmle_add_test name label)
  add_executable(fmle_${name}_test ${ARGN})
  target_include_directories(fmle_${name}_test PRIVATE .. ${PROJECT_SOURCE_DIR}/kernels/standin)
  target_link_libraries(fmle_${name}_test PRIVATE modmill_architectures modmill_gmp GTest::gtest_main)
  target_compile_options(fmle_${name}_test PRIVATE -O1)
  add_test(NAME fmle.${name} COMMAND fmle_${name}_test)
  set_tests_properties(fmle.${name} PROPERTIES LABELS ${label})
  if(label STREQUAL slow)
    set_target_properties(fmle_${name}_test PROPERTIES EXCLUDE_FROM_ALL ON)
    add_dependencies(slow_tests fmle_${name}_test)
  endif()
endfunction()

fmle_add_test(quick quick parameters_test.cpp arithmetic_test.cpp core_test.cpp)
fmle_add_test(table3 slow table3_test.cpp)
set_source_files_properties(parameters_test.cpp arithmetic_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
