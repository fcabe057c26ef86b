# Compiles the sources of each folder of a target as one file. Most of a file's time goes to the headers that it shares
# with its neighbours, so this is about three times as fast, and so is the linter. Names that are local to a file must
# therefore differ from those of its neighbours.
function(squall_compile_by_folder)
  foreach(target ${ARGN})
    get_target_property(sources ${target} SOURCES)
    foreach(source ${sources})
      get_filename_component(path "${source}" ABSOLUTE)
      get_filename_component(folder "${path}" DIRECTORY)
      cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${folder}" is_generated)
      file(RELATIVE_PATH group "${PROJECT_SOURCE_DIR}" "${folder}")
      if(is_generated AND NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
        set(group generated)
      endif()
      string(MAKE_C_IDENTIFIER "${group}" group)
      set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${group})
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    # The joined files name their parts by absolute paths, which would keep checkouts from sharing compiled objects.
    target_compile_options(${target} PRIVATE "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")
  endforeach()
endfunction()
