# Makes squall::fortran, which compiles the module in `source` with the project's own Fortran compiler: a .mod file
# serves only the compiler that wrote it.
function(squall_add_fortran_module source)
  if(TARGET squall_fortran)
    return()
  endif()
  set(modules "${CMAKE_CURRENT_BINARY_DIR}/squall_modules")
  add_library(squall_fortran STATIC EXCLUDE_FROM_ALL "${source}")
  add_library(squall::fortran ALIAS squall_fortran)
  set_target_properties(squall_fortran PROPERTIES Fortran_MODULE_DIRECTORY "${modules}" POSITION_INDEPENDENT_CODE ON)
  target_include_directories(squall_fortran INTERFACE "$<$<COMPILE_LANGUAGE:Fortran>:${modules}>")
  target_link_libraries(squall_fortran PUBLIC squall::squall)
endfunction()
