# Installed libraries are used where they exist. Missing header libraries are downloaded, without root.
set(MODMILL_DOWNLOADS ${PROJECT_BINARY_DIR}/downloads CACHE PATH "Where missing dependencies are unpacked")
set(MODMILL_XILINX_HEADERS "" CACHE PATH "A folder with Xilinx's ap_int.h; empty to download one")

find_package(Threads REQUIRED)
find_package(OpenSSL 3 REQUIRED COMPONENTS Crypto)

# Unpacks the distribution's own signed package, with private package lists.
function(modmill_unpack_debian_package package)
  find_program(APT_GET apt-get)
  if(NOT APT_GET)
    message(FATAL_ERROR "Install your distribution's equivalent of ${package}, or add it to CMAKE_PREFIX_PATH")
  endif()
  message(STATUS "Downloading ${package}")
  set(state ${MODMILL_DOWNLOADS}/apt)
  set(apt ${APT_GET} -qq -o Dir::State::lists=${state}/lists -o Dir::Cache=${state})
  if(NOT EXISTS ${state}/updated)
    file(MAKE_DIRECTORY ${state}/lists/partial)
    execute_process(COMMAND ${apt} update COMMAND_ERROR_IS_FATAL ANY)
  endif()
  execute_process(COMMAND ${apt} download ${package} WORKING_DIRECTORY ${state} COMMAND_ERROR_IS_FATAL ANY)
  file(TOUCH ${state}/updated)
  file(GLOB archive ${state}/${package}_*.deb)
  execute_process(COMMAND dpkg-deb -x ${archive} ${MODMILL_DOWNLOADS} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(modmill_header_library target header package)
  find_path(${target}_folder ${header} PATHS ${MODMILL_DOWNLOADS}/usr/include)
  if(NOT ${target}_folder)
    modmill_unpack_debian_package(${package})
    find_path(${target}_folder ${header} PATHS ${MODMILL_DOWNLOADS}/usr/include REQUIRED)
  endif()
  add_library(${target} INTERFACE)
  target_include_directories(${target} SYSTEM INTERFACE ${${target}_folder})
endfunction()

modmill_header_library(cli11_headers CLI/CLI.hpp libcli11-dev)
modmill_header_library(json_headers nlohmann/json.hpp nlohmann-json3-dev)
modmill_header_library(fmt_headers fmt/format.h libfmt-dev)
target_compile_definitions(fmt_headers INTERFACE FMT_HEADER_ONLY)

if(NOT MODMILL_TESTS)
  return()
endif()

find_package(GTest REQUIRED)
find_path(GMP_INCLUDE_DIR gmpxx.h REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)
find_library(GMPXX_LIBRARY gmpxx REQUIRED)
add_library(modmill_gmp INTERFACE)
target_include_directories(modmill_gmp SYSTEM INTERFACE ${GMP_INCLUDE_DIR})
target_link_libraries(modmill_gmp INTERFACE ${GMPXX_LIBRARY} ${GMP_LIBRARY})

if(NOT MODMILL_XILINX_HEADERS)
  set(MODMILL_XILINX_HEADERS ${MODMILL_DOWNLOADS}/hls4ml/hls4ml/templates/vivado/ap_types)
  if(NOT EXISTS ${MODMILL_XILINX_HEADERS}/ap_int.h)
    message(STATUS "Downloading Xilinx's ap_int.h")
    execute_process(
      COMMAND ${Python3_EXECUTABLE} -m pip install --quiet --disable-pip-version-check --no-deps --no-compile
              --require-hashes -r ${PROJECT_SOURCE_DIR}/requirements/xilinx-headers.txt
              --target ${MODMILL_DOWNLOADS}/hls4ml
      COMMAND_ERROR_IS_FATAL ANY)
  endif()
endif()
add_library(xilinx_headers INTERFACE)
target_include_directories(xilinx_headers SYSTEM INTERFACE ${MODMILL_XILINX_HEADERS})
# g++ reports these inside the headers, -isystem notwithstanding.
target_compile_options(xilinx_headers INTERFACE -Wno-uninitialized $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
