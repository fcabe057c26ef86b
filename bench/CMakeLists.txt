add_library(squall_workloads STATIC cases.cpp column/cases.cpp column/dense.cpp column/lapack.cpp column/reference.cpp
            column/stand_ins.cpp data.cpp large.cpp mesh/cases.cpp mesh/references.cpp programs.cpp references.cpp
            vortex/cases.cpp)
target_include_directories(squall_workloads PUBLIC .)
target_link_libraries(squall_workloads PUBLIC squall squall_physics OpenMP::OpenMP_CXX PRIVATE squall_internals
                      ${CMAKE_DL_LIBS})
if(SQUALL_HAS_CUDA)
  find_path(CUSPARSE_INCLUDE_DIR cusparse.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(SQUALL_HAS_CUDA AND CUSPARSE_INCLUDE_DIR)
  target_sources(squall_workloads PRIVATE column/cusparse.cpp)
  target_include_directories(squall_workloads SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} "${CUSPARSE_INCLUDE_DIR}")
else()
  target_sources(squall_workloads PRIVATE column/no_cusparse.cpp)
endif()

add_custom_target(squall_commit
  COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${PROJECT_SOURCE_DIR}" "-DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/commit.cpp"
          -P "${PROJECT_SOURCE_DIR}/cmake/commit.cmake"
  BYPRODUCTS commit.cpp
  VERBATIM)
add_library(squall_catalogue STATIC catalogue.cpp column/measure.cpp "${CMAKE_CURRENT_BINARY_DIR}/commit.cpp"
            fresh_process.cpp latency.cpp measure.cpp nufft/cases.cpp nufft/contenders.cpp nufft/measure.cpp scale.cpp
            timing.cpp trial.cpp vortex/measure.cpp vortex/sums.cpp vortex/table.cpp)
add_dependencies(squall_catalogue squall_commit)
target_link_libraries(squall_catalogue PUBLIC squall_bench squall_workloads squall_internals CLI11::CLI11
                      nlohmann_json::nlohmann_json)

squall_compile_by_folder(squall_workloads squall_catalogue)

if(SQUALL_TOOLS)
  add_executable(squall-sweep sweep.cpp)
  target_link_libraries(squall-sweep PRIVATE squall_catalogue)
  if(MPI_FOUND)
    add_executable(squall-ranks ranks/exchanges.cpp ranks/main.cpp ranks/programs.cpp ranks/stopwatch.cpp)
    squall_compile_by_folder(squall-ranks)
    target_include_directories(squall-ranks PRIVATE .)
    target_link_libraries(squall-ranks PRIVATE squall_distributed squall_internals MPI::MPI_CXX CLI11::CLI11
                          nlohmann_json::nlohmann_json)
  endif()
endif()

if(SQUALL_GRIDTOOLS_INCLUDE)
  add_subdirectory(gridtools)
endif()
