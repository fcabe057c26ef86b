# The benchmark times the physics that `squall run` uses.
add_library(squall_physics STATIC atmosphere/physics.cpp)
target_include_directories(squall_physics PUBLIC .)
target_link_libraries(squall_physics PUBLIC squall)

add_library(squall_mesh_report STATIC mesh_report.cpp)
target_include_directories(squall_mesh_report INTERFACE .)
target_link_libraries(squall_mesh_report PRIVATE squall squall_internals nlohmann_json::nlohmann_json)

add_library(squall_launch STATIC)
target_include_directories(squall_launch INTERFACE .)
target_link_libraries(squall_launch PUBLIC squall_distributed)
if(MPI_FOUND)
  target_sources(squall_launch PRIVATE launch.cpp)
  target_link_libraries(squall_launch PRIVATE MPI::MPI_CXX)
else()
  target_sources(squall_launch PRIVATE launch_without_mpi.cpp)
endif()

add_library(squall_atmosphere STATIC atmosphere/cases.cpp atmosphere/checkpoint.cpp atmosphere/command.cpp
            atmosphere/disturbance.cpp atmosphere/flow.cpp atmosphere/progress.cpp atmosphere/rain.cpp
            atmosphere/setup.cpp atmosphere/simulate.cpp atmosphere/start.cpp atmosphere/summary.cpp)
target_include_directories(squall_atmosphere SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
target_link_libraries(squall_atmosphere PRIVATE squall_physics squall_launch squall_internals CLI11::CLI11
                      nlohmann_json::nlohmann_json)

add_executable(squall_command inspect_vortex.cpp main.cpp info.cpp)
set_target_properties(squall_command PROPERTIES OUTPUT_NAME squall)
target_link_libraries(squall_command PRIVATE squall_atmosphere squall_catalogue)
if(SQUALL_HAS_IO)
  target_sources(squall_command PRIVATE inspect.cpp)
  target_link_libraries(squall_command PRIVATE squall_mesh_report squall_io)
  target_sources(squall_atmosphere PRIVATE atmosphere/files.cpp)
  target_link_libraries(squall_atmosphere PRIVATE squall_io)
else()
  target_sources(squall_atmosphere PRIVATE atmosphere/files_without_io.cpp)
  target_sources(squall_command PRIVATE inspect_without_io.cpp)
endif()
squall_compile_by_folder(squall_atmosphere squall_command)
