# Enables Fortran in the including folder, and makes squall::fortran, if there is a compiler that is new enough.
# The library itself needs none.
include(CheckLanguage)
include(CheckSourceCompiles)
check_language(Fortran)
# The fuzzer's build uses Clang's sanitizers, which gfortran's cannot be linked with.
if(NOT CMAKE_Fortran_COMPILER OR CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  return()
endif()
enable_language(Fortran)
check_source_compiles(Fortran "subroutine take(array)
  real, pointer, intent(in) :: array(..)
  select rank (array)
  rank (0)
    array = 0
  end select
end subroutine
end" SQUALL_HAS_ASSUMED_RANK SRC_EXT f90)
if(NOT SQUALL_HAS_ASSUMED_RANK)
  return()
endif()

# The references must round after every operation, as kernels do.
add_compile_options("$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018;-Wall;-Wextra;-ffp-contract=off>")
if(SQUALL_WERROR)
  add_compile_options($<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Werror>)
endif()
if(SQUALL_SANITIZE)
  add_compile_options("$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-fcheck=all,no-array-temps>")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/SquallFortran.cmake")
squall_add_fortran_module("${PROJECT_SOURCE_DIR}/include/squall/foreign/squall.F90")
