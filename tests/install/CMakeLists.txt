# A user's project. scripts/check-install builds it against the installed package, and with SQUALL_SOURCE.
cmake_minimum_required(VERSION 3.22)
project(Consumer LANGUAGES CXX)

if(SQUALL_SOURCE)
  add_subdirectory("${SQUALL_SOURCE}" squall)
else()
  find_package(Squall 0.1 REQUIRED)
endif()

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE squall::squall)
if(TARGET squall::io)
  target_link_libraries(consumer PRIVATE squall::io)
  target_compile_definitions(consumer PRIVATE WITH_IO)
endif()
