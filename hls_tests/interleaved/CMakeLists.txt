# On the stand-in, which is quick enough to try every operand of a small multiplier.
add_executable(interleaved_multiplier multiplier.cpp)
target_link_libraries(interleaved_multiplier PRIVATE modmill_kernel_headers standin_headers modmill_gmp GTest::gtest_main)
target_compile_options(interleaved_multiplier PRIVATE -O1)
add_test(NAME interleaved.multiplier COMMAND interleaved_multiplier)
