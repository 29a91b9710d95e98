# Sets MODMILL_CATALOGUE (JSON), MODMILL_GENERATED (a folder of headers for each build) and MODMILL_KERNELS.
set(MODMILL_GENERATED ${PROJECT_BINARY_DIR}/generated)
set(catalogue_script ${PROJECT_SOURCE_DIR}/python/modmill/catalogue.py)
file(GLOB catalogue_entries CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/kernels/*/kernel.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${catalogue_script} ${catalogue_entries})
# -I keeps the script's neighbours from shadowing the standard library.
execute_process(COMMAND ${Python3_EXECUTABLE} -I ${catalogue_script} ${MODMILL_GENERATED}
                OUTPUT_VARIABLE MODMILL_CATALOGUE COMMAND_ERROR_IS_FATAL ANY)

set(all_kernels "")
foreach(entry IN LISTS catalogue_entries)
  cmake_path(GET entry PARENT_PATH folder)
  cmake_path(GET folder FILENAME kernel)
  list(APPEND all_kernels ${kernel})
endforeach()
if(NOT MODMILL_KERNELS)
  set(MODMILL_KERNELS ${all_kernels})
endif()
foreach(kernel IN LISTS MODMILL_KERNELS)
  if(NOT kernel IN_LIST all_kernels)
    message(FATAL_ERROR "MODMILL_KERNELS: no kernel is called '${kernel}'; there are ${all_kernels}")
  endif()
endforeach()

# Globs `pattern`, leaving out the files named after a kernel that is not being built.
function(modmill_glob result pattern)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  foreach(kernel IN LISTS all_kernels)
    if(NOT kernel IN_LIST MODMILL_KERNELS)
      list(FILTER files EXCLUDE REGEX "/${kernel}(_[^/]*)?\\.cpp$")
    endif()
  endforeach()
  set(${result} ${files} PARENT_SCOPE)
endfunction()
