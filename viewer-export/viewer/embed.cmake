# Writes page_files.c, which holds the text of each of FILES.
set(table "")
foreach(file IN LISTS FILES)
  get_filename_component(name "${file}" NAME)
  file(READ "${file}" digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${digits}")
  string(APPEND table "    {\"${name}\", \"${text}\"},\n")
endforeach()
file(WRITE page_files.c "#include \"viewer-export/viewer/server/page_files.h\"\n\n"
                        "const struct page_file page_files[] = {\n${table}    {0},\n};\n")
