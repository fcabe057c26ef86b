# Writes OUTPUT, a C++ file with the commit of the checkout in SOURCE. It is left untouched if that has not changed.
execute_process(COMMAND git describe --always --dirty --abbrev=12 WORKING_DIRECTORY "${SOURCE}"
                OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT commit)
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT "#include \"commit.hpp\"\nconst char* const squall::bench::built_commit = \"${commit}\";\n")
