include("${PROJECT_SOURCE_DIR}/cmake/fortran.cmake")
if(NOT SQUALL_HAS_ASSUMED_RANK)
  message(STATUS "Squall: no Fortran example or tests; they need a compiler for Fortran 2018")
  return()
endif()

add_library(dynamics STATIC dynamics.cpp)
target_link_libraries(dynamics PUBLIC squall::squall)

add_executable(time-loop time_loop.f90 plain_loops.f90)
target_link_libraries(time-loop PRIVATE dynamics squall::fortran)

add_executable(call-cost call_cost.f90)
target_link_libraries(call-cost PRIVATE dynamics squall::fortran)
