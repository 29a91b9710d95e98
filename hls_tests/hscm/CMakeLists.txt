add_executable(hscm_units_test units_test.cpp)
target_link_libraries(hscm_units_test PRIVATE modmill_kernel_headers xilinx_headers modmill_gmp GTest::gtest_main)
target_compile_options(hscm_units_test PRIVATE -O0)
add_test(NAME hscm.units COMMAND hscm_units_test)

# The cores are on the stand-in, for speed. A fault has to reach their private registers.
add_executable(hscm_faults_test faults_test.cpp faulty_device.cpp)
target_include_directories(hscm_faults_test PRIVATE ..)
target_link_libraries(hscm_faults_test PRIVATE modmill_host standin_headers modmill_gmp GTest::gtest_main)
set_source_files_properties(faults_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(faulty_device.cpp PROPERTIES COMPILE_OPTIONS -fno-access-control)
add_test(NAME hscm.faults COMMAND hscm_faults_test --gtest_filter=-Slow*)
add_test(NAME hscm.fault_campaign COMMAND hscm_faults_test --gtest_filter=Slow*)
set_tests_properties(hscm.fault_campaign PROPERTIES LABELS slow)
