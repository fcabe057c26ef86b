find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind 3 CONFIG REQUIRED)

# The package is put together in the build folder, so that tests import it from there without installing it.
set(package "${CMAKE_CURRENT_BINARY_DIR}/squall")
file(MAKE_DIRECTORY "${package}/bin")
file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/squall" squall/*.py squall/py.typed)
file(GLOB_RECURSE old_links "${package}/*.py")
file(REMOVE "${package}/py.typed" ${old_links})
foreach(module ${modules})
  get_filename_component(folder "${package}/${module}" DIRECTORY)
  file(MAKE_DIRECTORY "${folder}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/squall/${module}" "${package}/${module}" SYMBOLIC)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN squall ${sources})
squall_compile_by_folder(_core)
target_link_libraries(_core PRIVATE squall squall_bench squall_distributed squall_internals squall_mesh_report)
# PyTorch, JAX and CuPy bring CUDA runtimes and versions of fmt of their own, so no symbol of ours may meet theirs.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${package}")
target_compile_options(nanobind-static PRIVATE -w)

add_custom_target(squall_python ALL
  COMMAND "${CMAKE_COMMAND}" -E create_symlink $<TARGET_FILE:squall_command> "${package}/bin/squall"
  DEPENDS _core squall_command
  VERBATIM)

if(NOT SQUALL_SANITIZE)
  nanobind_add_stub(squall_stub MODULE squall._core OUTPUT "${package}/_core.pyi" INCLUDE_PRIVATE
                    PATTERN_FILE "${CMAKE_CURRENT_SOURCE_DIR}/stub_patterns.txt"
                    PYTHON_PATH "${CMAKE_CURRENT_BINARY_DIR}" DEPENDS _core)
endif()

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION squall)
  install(TARGETS squall_command RUNTIME DESTINATION squall/bin)
  install(FILES "${package}/_core.pyi" DESTINATION squall)
endif()
