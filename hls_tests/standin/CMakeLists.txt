# sweep.cpp, compiled on Xilinx's ap_int.h and on each form of the stand-in, must print the same transcript.
set(standin ${PROJECT_SOURCE_DIR}/kernels/standin)
set(sweep ${CMAKE_CURRENT_SOURCE_DIR}/sweep.cpp)
file(GLOB standin_files ${standin}/*.h)
set(CMAKE_CXX_STANDARD 14)
add_compile_options(-O0)

add_library(standin_transcript OBJECT transcript.cpp)
add_custom_target(standin_quick ALL)
add_custom_target(standin_slow)
add_dependencies(slow_tests standin_slow)

# Writes NAME.txt. `form` is xilinx, native or exact; `headers` is the stand-in's folder.
function(add_transcript name label form headers depth)
  if(form STREQUAL exact) # only the open flow's clang has _BitInt
    execute_process(COMMAND ${Python3_EXECUTABLE} -c "import sysconfig; print(sysconfig.get_path('platlib'), end='')"
                    OUTPUT_VARIABLE packages COMMAND_ERROR_IS_FATAL ANY)
    add_custom_command(
      OUTPUT ${name}.o
      COMMAND ${Python3_EXECUTABLE} -m ziglang clang --target=${CMAKE_SYSTEM_PROCESSOR}-unknown-linux-gnu
              -isystem ${packages}/ziglang/lib/include -std=c++14 -fPIC -DMODMILL_OPEN_FLOW -DSWEEP_DEPTH=${depth}
              -I${headers} -c ${sweep} -o ${name}.o
      DEPENDS ${sweep} transcript.hpp ${standin_files} VERBATIM)
    add_executable(standin_${name} EXCLUDE_FROM_ALL ${name}.o)
  else()
    add_executable(standin_${name} EXCLUDE_FROM_ALL ${sweep})
    target_compile_definitions(standin_${name} PRIVATE SWEEP_DEPTH=${depth})
    if(form STREQUAL xilinx)
      target_link_libraries(standin_${name} PRIVATE xilinx_headers)
    else()
      target_include_directories(standin_${name} PRIVATE ${headers})
    endif()
  endif()
  target_link_libraries(standin_${name} PRIVATE standin_transcript)
  # Xilinx's header warns of every `&=` between unequal widths.
  add_custom_command(OUTPUT ${name}.txt COMMAND standin_${name} ${name}.txt 2> ${name}.log
                     DEPENDS standin_${name} VERBATIM)
  add_custom_target(standin_${name}_text DEPENDS ${name}.txt)
  add_dependencies(standin_${label} standin_${name}_text)
endfunction()

function(add_comparison name label reference)
  add_test(NAME standin.${name} COMMAND cmp ${reference}.txt ${name}.txt)
  set_tests_properties(standin.${name} PROPERTIES LABELS ${label} ENVIRONMENT LC_ALL=C)
endfunction()

set(depth 0)
foreach(label quick slow)
  math(EXPR depth "${depth} + 1")
  add_transcript(xilinx_${label} ${label} xilinx "" ${depth})
  foreach(form native exact)
    add_transcript(${form}_${label} ${label} ${form} ${standin} ${depth})
    add_comparison(${form}_${label} ${label} xilinx_${label})
  endforeach()
endforeach()

# The comparison must notice a copy of the stand-in in which `right` has become `wrong`. The sweep of depth 0 is
# the start of the others, so without a fault cmp would report only that the file ends early.
function(add_planted_fault name label form file right wrong)
  set(headers ${CMAKE_CURRENT_BINARY_DIR}/${name})
  foreach(path IN LISTS standin_files)
    cmake_path(GET path FILENAME header)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    file(READ ${path} text)
    if(header STREQUAL file)
      string(REPLACE "${right}" "${wrong}" text "${text}")
    endif()
    file(CONFIGURE OUTPUT ${headers}/${header} CONTENT "@text@" @ONLY)
  endforeach()
  add_transcript(${name} ${label} ${form} ${headers} 0)
  add_comparison(${name} ${label} xilinx_quick)
  set_tests_properties(standin.${name} PROPERTIES PASS_REGULAR_EXPRESSION "differ: ")
endfunction()

add_planted_fault(fault_sum_width quick native ap_int.h "Sum = Integer<kCommon + 1" "Sum = Integer<kCommon + 2")
add_planted_fault(fault_native_shift slow native machine_bits.h "Value<Signed>>(raw) >>" "Value<false>>(raw) >>")
add_planted_fault(fault_exact_shift slow exact exact_bits.h "<SignedBits>(raw.value) >>" "<Unsigned>(raw.value) >>")

add_test(NAME standin.refusals
         COMMAND ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER} -DINCLUDE=${standin}
                 -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/refusals.txt
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/check_refusals.cmake)
