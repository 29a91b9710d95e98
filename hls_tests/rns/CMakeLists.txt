add_executable(rns_reducer_test reducer_test.cpp)
target_link_libraries(rns_reducer_test PRIVATE modmill_kernel_headers xilinx_headers modmill_gmp GTest::gtest_main)
target_compile_options(rns_reducer_test PRIVATE -O0)
add_test(NAME rns.reducer COMMAND rns_reducer_test)

# On the stand-in: Xilinx's headers would take many minutes over whole exponents at these sizes.
add_executable(rns_real_size_test EXCLUDE_FROM_ALL real_size_test.cpp)
target_include_directories(rns_real_size_test PRIVATE ..)
target_link_libraries(rns_real_size_test PRIVATE modmill_architectures standin_headers modmill_gmp GTest::gtest_main)
target_compile_options(rns_real_size_test PRIVATE -O1)
add_dependencies(slow_tests rns_real_size_test)
add_test(NAME rns.real_size COMMAND rns_real_size_test)
set_tests_properties(rns.real_size PROPERTIES LABELS slow)
