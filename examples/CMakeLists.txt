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
endif()

add_executable(time-diffusion time_diffusion.cpp)
target_link_libraries(time-diffusion PRIVATE squall::bench)

add_subdirectory(fortran)
