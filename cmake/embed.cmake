# Writes OUTPUT, a C++ file that defines NAMESPACE::NAME as the text of INPUT. HEADER declares it.
file(READ "${INPUT}" text)
string(REGEX REPLACE "// clang-format o(n|ff)\n" "" text "${text}")
file(WRITE "${OUTPUT}"
     "#include \"${HEADER}\"\nconstinit const std::string_view ${NAMESPACE}::${NAME} = R\"embedded(${text})embedded\";\n")
