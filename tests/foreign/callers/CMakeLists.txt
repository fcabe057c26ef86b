# Programs in C and Fortran. What they call is in a static library, from which a linker takes only what is named.
add_library(foreign_programs STATIC programs.cpp)
target_compile_options(foreign_programs PRIVATE -O0)
target_link_libraries(foreign_programs PUBLIC squall PRIVATE squall_internals)

function(add_caller_test name)
  add_test(NAME Foreign.${name} COMMAND ${ARGN})
  set_tests_properties(Foreign.${name} PROPERTIES SKIP_RETURN_CODE 77
                       ENVIRONMENT "SQUALL_CACHE_DIR=${PROJECT_SOURCE_DIR}/build/kernels;OMP_WAIT_POLICY=passive")
endfunction()

add_executable(c-caller caller.c)
set_target_properties(c-caller PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
target_compile_options(c-caller PRIVATE -Wall -Wextra -pedantic-errors $<$<BOOL:${SQUALL_WERROR}>:-Werror>)
target_link_libraries(c-caller PRIVATE foreign_programs)
add_caller_test(C c-caller)

include("${PROJECT_SOURCE_DIR}/cmake/fortran.cmake")
if(NOT SQUALL_HAS_ASSUMED_RANK)
  return()
endif()
# Exact comparisons are meant.
add_compile_options($<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Wno-compare-reals>)
find_package(OpenMP QUIET COMPONENTS Fortran)

add_library(fortran_checks STATIC checks.f90)
target_link_libraries(fortran_checks PUBLIC foreign_programs squall::fortran)
foreach(name arrays calls errors device)
  add_executable(fortran-${name} ${name}.f90)
  target_link_libraries(fortran-${name} PRIVATE fortran_checks)
  add_caller_test(Fortran.${name} fortran-${name})
endforeach()
target_link_libraries(fortran-calls PRIVATE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_Fortran>)

add_caller_test(Fortran.StopsWithoutStat sh -c "\"$0\" without-stat 2>&1 || echo failed" $<TARGET_FILE:fortran-errors>)
set_tests_properties(Foreign.Fortran.StopsWithoutStat PROPERTIES FAIL_REGULAR_EXPRESSION "went on"
                     PASS_REGULAR_EXPRESSION "squall: there is no program 'unknown'.*failed")
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  set(names AnExpression AVectorSubscript WhatIsNoTarget)
  set(arrays "u + 1" "u((/1, 3/))" plain)
  foreach(name array IN ZIP_LISTS names arrays)
    add_caller_test(Fortran.Refuses${name} "${CMAKE_Fortran_COMPILER}" -fsyntax-only "-DARRAY=${array}"
                    -I$<TARGET_PROPERTY:squall_fortran,Fortran_MODULE_DIRECTORY> "${CMAKE_CURRENT_SOURCE_DIR}/temporary.F90")
    set_tests_properties(Foreign.Fortran.Refuses${name} PROPERTIES PASS_REGULAR_EXPRESSION "Error: [^\n]*squall_array")
  endforeach()
endif()
if(TARGET time-loop)
  add_caller_test(Fortran.TimeLoopExample time-loop)
endif()
