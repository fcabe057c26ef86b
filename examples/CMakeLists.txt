add_executable(diffuse diffuse.cpp)
target_link_libraries(diffuse PRIVATE squall::squall)

add_executable(model-examples model/main.cpp)
target_link_libraries(model-examples PRIVATE squall::squall)

if(SQUALL_HAS_IO)
  add_executable(smooth smooth.cpp)
  target_link_libraries(smooth PRIVATE squall::io CLI11::CLI11 fmt::fmt)
  add_executable(gradient gradient.cpp)
  target_link_libraries(gradient PRIVATE squall::io CLI11::CLI11 fmt::fmt)
  add_executable(mri mri.cpp)
  target_link_libraries(mri PRIVATE squall::io CLI11::CLI11 fmt::fmt)
  if(MPI_FOUND)
    add_executable(ranks ranks.cpp)
    target_link_libraries(ranks PRIVATE squall::distributed squall::io MPI::MPI_CXX)
  endif()
endif()

add_executable(time-diffusion time_diffusion.cpp)
target_link_libraries(time-diffusion PRIVATE squall::bench)

add_subdirectory(fortran)
