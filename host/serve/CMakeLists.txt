# The codec stands alone, so that the OpenSSL provider can link it.
add_library(modmill_protocol STATIC protocol.cpp)
target_include_directories(modmill_protocol PUBLIC ..)
target_link_libraries(modmill_protocol PUBLIC OpenSSL::Crypto)

target_sources(modmill_host PRIVATE client.cpp remote_device.cpp)
target_link_libraries(modmill_host PUBLIC modmill_protocol)

# Static, so that the installed program needs no libevent; shared only where the system has no other kind.
modmill_header_library(libevent event2/event.h libevent-dev)
find_library(LIBEVENT_LIBRARY NAMES libevent_core.a event_core
             PATHS ${MODMILL_DOWNLOADS}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} REQUIRED)
target_link_libraries(libevent INTERFACE ${LIBEVENT_LIBRARY})

set(daemon_sources batcher.cpp connection.cpp dispatcher.cpp job.cpp keyring.cpp listener.cpp metrics.cpp server.cpp)
add_library(modmill_daemon STATIC ${daemon_sources})
target_link_libraries(modmill_daemon PUBLIC modmill_host PRIVATE libevent json_headers)
target_link_libraries(modmill PRIVATE modmill_daemon)
# These run rarely, and optimising them would double the daemon's build time.
set_source_files_properties(keyring.cpp listener.cpp metrics.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(daemon_load EXCLUDE_FROM_ALL benchmarks/load.cpp)
target_link_libraries(daemon_load PRIVATE modmill_host)
set_target_properties(daemon_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(MODMILL_TESTS AND batch IN_LIST MODMILL_KERNELS AND NOT CMAKE_CROSSCOMPILING)
  add_subdirectory(tests)
endif()
