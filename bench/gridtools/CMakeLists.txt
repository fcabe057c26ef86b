add_library(gridtools_peer STATIC cpu.cpp cpu_meshes.cpp)
target_include_directories(gridtools_peer SYSTEM PRIVATE "${SQUALL_GRIDTOOLS_INCLUDE}")
target_link_libraries(gridtools_peer PRIVATE OpenMP::OpenMP_CXX)
# Unlike Squall, the peer may fuse multiplies with adds.
set(SQUALL_GRIDTOOLS_FLAGS -O3 -march=native -ffp-contract=fast -fno-trapping-math -fno-math-errno
    CACHE STRING "How GridTools' CPU back ends are compiled")
set_source_files_properties(cpu.cpp cpu_meshes.cpp PROPERTIES COMPILE_OPTIONS "${SQUALL_GRIDTOOLS_FLAGS}")

if(SQUALL_HAS_CUDA)
  set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "The GPUs that GridTools is compiled for")
  enable_language(CUDA)
  target_sources(gridtools_peer PRIVATE gpu.cu gpu_meshes.cu)
  set_target_properties(gridtools_peer PROPERTIES CUDA_STANDARD 17 CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
  set_source_files_properties(gpu.cu gpu_meshes.cu PROPERTIES COMPILE_OPTIONS "--expt-relaxed-constexpr;-Xcompiler=-fopenmp")
else()
  target_sources(gridtools_peer PRIVATE no_gpu.cpp)
endif()

add_executable(squall-gridtools main.cpp)
target_link_libraries(squall-gridtools PRIVATE gridtools_peer squall_catalogue)
