find_package(GTest REQUIRED)
find_package(LAPACK REQUIRED)
include(GoogleTest)

set(folders support core runtime graph schedule codegen program column mesh nufft vortex foreign distributed errors
            property docs)
set(libraries squall squall_bench squall_distributed squall_internals GTest::gtest GTest::gmock LAPACK::LAPACK)
if(SQUALL_TOOLS)
  list(APPEND folders bench examples)
  list(APPEND libraries squall_workloads nlohmann_json::nlohmann_json)
endif()
if(SQUALL_HAS_IO)
  list(APPEND folders io)
  list(APPEND libraries squall_io PNG::PNG "${NETCDF_LIBRARY}")
endif()
list(TRANSFORM folders APPEND /*.cpp)
file(GLOB sources CONFIGURE_DEPENDS ${folders})
if(NOT SQUALL_HAS_IO)
  list(FILTER sources EXCLUDE REGEX "/(examples/examples|examples/gradient|docs/files)_test\\.cpp$")
endif()

include(docs/extract.cmake)

add_executable(squall_tests ${sources})
squall_compile_by_folder(squall_tests)
target_include_directories(squall_tests PRIVATE .)
target_include_directories(squall_tests SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/snippets")
# Optimising the tests takes longer than it saves.
target_compile_options(squall_tests PRIVATE -O0)
target_link_libraries(squall_tests PRIVATE ${libraries})
if(SQUALL_TOOLS)
  add_dependencies(squall_tests squall_command model-examples time-diffusion)
  target_include_directories(squall_tests PRIVATE ../examples)
  if(SQUALL_HAS_IO)
    add_dependencies(squall_tests diffuse fit gradient mri smooth)
  endif()
endif()

# The tests keep their kernels apart from the user's. Idle OpenMP threads would spin beside the other tests.
gtest_discover_tests(squall_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                     WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
                     PROPERTIES ENVIRONMENT "SQUALL_CACHE_DIR=${PROJECT_SOURCE_DIR}/build/kernels"
                                ENVIRONMENT_MODIFICATION OMP_WAIT_POLICY=set:passive)

add_subdirectory(foreign/callers)

if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(fuzz-vortex fuzz/vortex.cpp)
  target_link_libraries(fuzz-vortex PRIVATE squall squall_internals -fsanitize=fuzzer)
endif()
