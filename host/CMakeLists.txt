# Per-key constants, which the kernels' test benches need too.
set(declarations "")
set(calls "")
foreach(kernel IN LISTS MODMILL_KERNELS)
  string(APPEND declarations "namespace ${kernel} { std::unique_ptr<Architecture> make_architecture(const Parameters&); }\n")
  string(APPEND calls "  if (kernel == \"${kernel}\") return ${kernel}::make_architecture(parameters);\n")
endforeach()
configure_file(${PROJECT_SOURCE_DIR}/cmake/architectures.cpp.in ${MODMILL_GENERATED}/architectures.cpp @ONLY)
modmill_glob(architecture_sources architectures/*.cpp)
modmill_glob(secret_sources secret/*.cpp)
add_library(modmill_architectures STATIC ${architecture_sources} ${secret_sources} ${MODMILL_GENERATED}/architectures.cpp)
target_include_directories(modmill_architectures PUBLIC .)
target_link_libraries(modmill_architectures PUBLIC modmill_kernel_headers OpenSSL::Crypto)

include(${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)
file(GLOB library_sources CONFIGURE_DEPENDS accelerator/*.cpp bench/*.cpp catalogue/*.cpp rsa/*.cpp)
add_library(modmill_host STATIC ${library_sources} devices/module_loader.cpp devices/simulator.cpp
                                ${MODMILL_GENERATED}/embedded.cpp ${sim_module_objects})
target_link_libraries(modmill_host PUBLIC modmill_architectures Threads::Threads ${CMAKE_DL_LIBS} PRIVATE json_headers)

file(GLOB program_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(modmill ${program_sources})
target_link_libraries(modmill PRIVATE modmill_host cli11_headers fmt_headers json_headers)
target_compile_definitions(modmill PRIVATE MODMILL_VERSION="${PROJECT_VERSION}")
set_target_properties(modmill PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS modmill)

# These run once and are mostly other libraries' templates: optimising them would double the build's time.
set_source_files_properties(bench/projection.cpp catalogue/catalogue.cpp cli/bench.cpp cli/devices.cpp cli/main.cpp
                            PROPERTIES COMPILE_OPTIONS -O0)

# Each of these folders adds its own sources and tests to the targets above.
foreach(folder multi_buffer card serve provider benchmarks)
  add_subdirectory(${folder})
endforeach()

if(MODMILL_TESTS)
  add_subdirectory(tests)
endif()
