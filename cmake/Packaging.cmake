# The manual in an installed prefix, and the Debian package that `cpack` makes of that prefix.
install(FILES README.md DESTINATION share/doc/pclang)
install(FILES LICENSE DESTINATION share/doc/pclang RENAME copyright)
install(DIRECTORY docs examples DESTINATION share/doc/pclang USE_SOURCE_PERMISSIONS)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The pclang authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Compiles C and C++ programs that use threads, OpenMP and MPI so that each run is recorded.
A recording replays with its data races, and exports to Perfetto and Paraver.")

# dpkg-shlibdeps finds the libraries that the commands link. These are what they run.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-19, lld-19")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gdb, libomp-19-dev, libopenmpi-dev, openmpi-bin")

include(CPack)
