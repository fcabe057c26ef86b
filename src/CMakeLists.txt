set(sources "")
foreach(layer core runtime graph interpret schedule codegen program column)
  file(GLOB layer_sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  list(APPEND sources ${layer_sources})
endforeach()
if(SQUALL_HAS_CUDA)
  file(GLOB gpu_sources CONFIGURE_DEPENDS runtime/cuda/*.cpp)
else()
  file(GLOB gpu_sources CONFIGURE_DEPENDS runtime/no_cuda/*.cpp)
endif()

foreach(file common.hpp cuda.cuh cpu.hpp cpu_maths.hpp)
  get_filename_component(name ${file} NAME_WE)
  set(input "${CMAKE_CURRENT_SOURCE_DIR}/codegen/prelude/${file}")
  set(output "${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.cpp")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DINPUT=${input}" "-DOUTPUT=${output}" -DHEADER=codegen/prelude.hpp
            -DNAMESPACE=squall::codegen::prelude -DNAME=${name} -P "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
    DEPENDS "${input}" "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
    VERBATIM)
  list(APPEND sources "${output}")
endforeach()

# For the library itself, and for the project's own tools and tests.
add_library(squall_internals INTERFACE)
target_include_directories(squall_internals INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(squall_internals INTERFACE fmt::fmt)

add_library(squall STATIC ${sources} ${gpu_sources})
add_library(squall::squall ALIAS squall)
target_include_directories(squall PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_include_directories(squall SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
target_compile_features(squall PUBLIC cxx_std_20)
target_link_libraries(squall PRIVATE squall_internals OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(runtime/system.cpp PROPERTIES COMPILE_DEFINITIONS SQUALL_VERSION="${PROJECT_VERSION}")
if(SQUALL_HAS_CUDA)
  target_link_libraries(squall PRIVATE CUDA::cudart_static)
  set_source_files_properties(runtime/cuda/nvrtc.cpp PROPERTIES COMPILE_DEFINITIONS
                              SQUALL_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
endif()

if(SQUALL_HAS_IO)
  file(GLOB io_sources CONFIGURE_DEPENDS io/*.cpp)
  add_library(squall_io STATIC ${io_sources})
  add_library(squall::io ALIAS squall_io)
  target_include_directories(squall_io SYSTEM PRIVATE "${NETCDF_INCLUDE_DIR}" "${STB_INCLUDE_DIR}")
  target_link_libraries(squall_io PUBLIC squall PRIVATE squall_internals PNG::PNG "${NETCDF_LIBRARY}")
endif()
