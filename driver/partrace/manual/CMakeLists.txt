# The man pages, which partrace writes itself, and the shells' completion.
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/share/man/man1/partrace.1
  COMMAND partrace explain --man ${PROJECT_BINARY_DIR}/share/man/man1 DEPENDS partrace VERBATIM)
add_custom_target(man-pages ALL DEPENDS ${PROJECT_BINARY_DIR}/share/man/man1/partrace.1)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/man DESTINATION share)
install(FILES shells/partrace DESTINATION share/bash-completion/completions)
install(FILES shells/_partrace DESTINATION share/zsh/vendor-completions)
