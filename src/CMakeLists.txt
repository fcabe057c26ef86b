set(sources "")
foreach(layer core runtime graph interpret schedule codegen program column mesh nufft nufft/cpu nufft/gpu
              vortex vortex/format vortex/decode vortex/read vortex/write foreign)
  file(GLOB layer_sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  list(APPEND sources ${layer_sources})
endforeach()
if(SQUALL_HAS_CUDA)
  file(GLOB gpu_sources CONFIGURE_DEPENDS runtime/cuda/*.cpp)
else()
  file(GLOB gpu_sources CONFIGURE_DEPENDS runtime/no_cuda/*.cpp)
endif()

# Makes the text of each file a constant in `namespace`, which `header` declares.
function(squall_embed folder header namespace)
  foreach(file ${ARGN})
    get_filename_component(name ${file} NAME_WE)
    set(input "${CMAKE_CURRENT_SOURCE_DIR}/${folder}/${file}")
    set(output "${CMAKE_CURRENT_BINARY_DIR}/embedded/${folder}/${name}.cpp")
    add_custom_command(
      OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" "-DINPUT=${input}" "-DOUTPUT=${output}" -DHEADER=${header} -DNAMESPACE=${namespace}
              -DNAME=${name} -P "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
      DEPENDS "${input}" "${PROJECT_SOURCE_DIR}/cmake/embed.cmake"
      VERBATIM)
    list(APPEND sources "${output}")
  endforeach()
  set(sources ${sources} PARENT_SCOPE)
endfunction()
squall_embed(codegen/prelude codegen/prelude.hpp squall::codegen::prelude common.hpp cuda.cuh feeds.cuh cpu.hpp
             cpu_maths.hpp)
squall_embed(nufft/kernels nufft/kernels/text.hpp squall::nufft::text shared.hpp arguments.hpp common.cuh elements.cuh
             sort.cuh detour.cuh tasks.cuh window.cuh staging.cuh sums.cuh strip_sums.cuh spread.cuh interpolate.cuh
             interpolate_tensor.cuh fft.cuh)
squall_embed(vortex/kernels vortex/kernels/text.hpp squall::vortex::text lanes.hpp operands.hpp common.cuh general.cuh
             tile.cuh steps.cuh packing.cuh places.cuh decode.cuh reader.cuh)
set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
add_custom_command(
  OUTPUT "${generated}/wire_generated.h"
  COMMAND "${FLATC}" --cpp -o "${generated}" "${CMAKE_CURRENT_SOURCE_DIR}/vortex/format/wire.fbs"
  DEPENDS vortex/format/wire.fbs
  VERBATIM)
list(APPEND sources "${generated}/wire_generated.h")
# GCC vectorises few loops below -O3. A debugging build stays as it is.
set_source_files_properties(vortex/decode/cpu_steps.cpp PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
# A NUFFT promises the same bits on one kind of device only. Wide vectors never cross a call there.
set_source_files_properties(nufft/cpu/vectors.cpp PROPERTIES COMPILE_OPTIONS "-ffp-contract=fast;-fno-math-errno;-Wno-psabi")

# For the library itself, and for the project's own tools and tests.
add_library(squall_internals INTERFACE)
target_include_directories(squall_internals INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
# A wheel should not need the libfmt of the machine that built it.
target_link_libraries(squall_internals INTERFACE $<IF:$<BOOL:${SKBUILD}>,fmt::fmt-header-only,fmt::fmt>)

# Makes the static library `name`, which this build and add_subdirectory use. For installing it makes `name`_shared from
# the same objects, so that users of the package need none of the dependencies, and no CUDA toolkit, to link it.
function(squall_add_library name exported_name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "BASE" "SOURCES;INCLUDES;LIBRARIES")
  add_library(${name}_objects OBJECT ${arg_SOURCES})
  target_include_directories(${name}_objects PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_include_directories(${name}_objects SYSTEM PRIVATE ${arg_INCLUDES})
  target_link_libraries(${name}_objects PRIVATE squall_internals ${arg_LIBRARIES})
  squall_compile_by_folder(${name}_objects)
  if(SQUALL_SANITIZE)
    # It takes less time than the tests would lose without it.
    target_compile_options(${name}_objects PRIVATE -O1)
  endif()

  set(suffixes "")
  add_library(${name} STATIC $<TARGET_OBJECTS:${name}_objects>)
  add_library(squall::${exported_name} ALIAS ${name})
  if(SQUALL_INSTALL)
    list(APPEND suffixes _shared)
    add_library(${name}_shared SHARED $<TARGET_OBJECTS:${name}_objects>)
    # Programs are source compatible from release to release, but must be compiled again.
    set_target_properties(${name}_shared PROPERTIES OUTPUT_NAME ${name} EXPORT_NAME ${exported_name}
                          VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                          INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
    # The application may link a CUDA runtime of its own.
    target_link_options(${name}_shared PRIVATE LINKER:--exclude-libs,ALL)
  endif()
  foreach(suffix "" ${suffixes})
    target_include_directories(${name}${suffix} INTERFACE "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
    target_compile_features(${name}${suffix} INTERFACE cxx_std_20)
    target_link_libraries(${name}${suffix} PRIVATE squall_internals ${arg_LIBRARIES})
    if(arg_BASE)
      target_link_libraries(${name}${suffix} PUBLIC ${arg_BASE}${suffix})
    endif()
  endforeach()
endfunction()

set(libraries OpenMP::OpenMP_CXX Threads::Threads "${ZSTD_LIBRARY}" ${CMAKE_DL_LIBS})
set_source_files_properties(runtime/system.cpp PROPERTIES COMPILE_DEFINITIONS SQUALL_VERSION="${PROJECT_VERSION}")
if(SQUALL_HAS_CUDA)
  list(APPEND libraries CUDA::cudart_static)
  set_source_files_properties(runtime/cuda/library.cpp PROPERTIES COMPILE_DEFINITIONS
                              SQUALL_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
endif()
squall_add_library(squall squall SOURCES ${sources} ${gpu_sources} INCLUDES "${XXHASH_INCLUDE_DIR}" "${FFTW_INCLUDE_DIR}"
                   "${FLATBUFFERS_INCLUDE_DIR}" "${PROTOZERO_INCLUDE_DIR}" "${ZSTD_INCLUDE_DIR}" "${generated}"
                   LIBRARIES ${libraries})

# For a project that adds Squall, and has enabled Fortran before that.
if(CMAKE_Fortran_COMPILER_LOADED)
  include(../cmake/SquallFortran.cmake)
  squall_add_fortran_module("${PROJECT_SOURCE_DIR}/include/squall/foreign/squall.F90")
endif()

if(SQUALL_HAS_IO)
  file(GLOB io_sources CONFIGURE_DEPENDS io/*.cpp)
  squall_add_library(squall_io io BASE squall SOURCES ${io_sources} INCLUDES "${NETCDF_INCLUDE_DIR}" "${STB_INCLUDE_DIR}"
                     LIBRARIES PNG::PNG "${NETCDF_LIBRARY}")
endif()

# It links no MPI: its one header that calls MPI is compiled by the application, against the application's own.
file(GLOB sources CONFIGURE_DEPENDS distributed/*.cpp distributed/cutting/*.cpp)
squall_embed(distributed/kernels distributed/kernels/text.hpp squall::distributed::text move.hpp mover.cuh)
squall_add_library(squall_distributed distributed BASE squall SOURCES ${sources} LIBRARIES ${CMAKE_DL_LIBS})
# A project that adds Squall builds it only if it links it.
set_target_properties(squall_distributed squall_distributed_objects PROPERTIES EXCLUDE_FROM_ALL ON)

if(SQUALL_HAS_BENCH)
  file(GLOB sources CONFIGURE_DEPENDS bench/*.cpp)
  squall_embed(bench/kernels bench/embedded.hpp squall::bench::text timing.cuh)
  squall_embed(bench bench/embedded.hpp squall::bench::text page.css)
  squall_add_library(squall_bench bench BASE squall SOURCES ${sources} INCLUDES "${XXHASH_INCLUDE_DIR}"
                     LIBRARIES CLI11::CLI11 nlohmann_json::nlohmann_json)
  # A project that adds Squall builds it only if it links it.
  set_target_properties(squall_bench squall_bench_objects PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
