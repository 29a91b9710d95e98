# On the stand-in, which compiles many builds quickly. Without MODMILL_FAST_SIM, so that every RAM checks its
# dependence distance.
add_executable(fips_multiplier multiplier.cpp)
target_include_directories(fips_multiplier PRIVATE ${PROJECT_SOURCE_DIR}/kernels/standin)
target_link_libraries(fips_multiplier PRIVATE modmill_kernel_headers modmill_gmp GTest::gtest_main)
target_compile_options(fips_multiplier PRIVATE -O1)
add_test(NAME fips.multiplier COMMAND fips_multiplier)
