# It holds all of Squall that it needs, so that a program in C or Fortran links this alone.
add_library(squall_finufft SHARED guru.cpp symbols.cpp)
add_library(squall::finufft ALIAS squall_finufft)
target_link_libraries(squall_finufft PRIVATE squall squall_internals)
target_link_options(squall_finufft PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
set_target_properties(squall_finufft PROPERTIES EXPORT_NAME finufft CXX_VISIBILITY_PRESET hidden
                      VISIBILITY_INLINES_HIDDEN ON LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
