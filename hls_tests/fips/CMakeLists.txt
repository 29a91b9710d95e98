# On the stand-in, which compiles many builds quickly and still checks every RAM's dependence distance.
add_executable(fips_multiplier multiplier.cpp)
target_link_libraries(fips_multiplier PRIVATE modmill_kernel_headers standin_headers modmill_gmp GTest::gtest_main)
target_compile_options(fips_multiplier PRIVATE -O1)
add_test(NAME fips.multiplier COMMAND fips_multiplier)
