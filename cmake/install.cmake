# What `cmake --install` copies, and what CPack puts into the .deb.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/keepfit)

# The API only grows, so the soname stays.
set_target_properties(keepfit_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                      EXPORT_NAME keepfit)
install(TARGETS keepfit_shared keepfit_static EXPORT keepfit
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/keepfit.h TYPE INCLUDE)
install(FILES LICENSE TYPE DOC RENAME copyright)
if(KEEPFIT_TOOL)
  install(TARGETS keepfit)
  install(FILES docs/keepfit.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

install(EXPORT keepfit NAMESPACE keepfit:: FILE keepfit-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(keepfit-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/keepfit-config.cmake ${PROJECT_BINARY_DIR}/keepfit-config-version.cmake
        DESTINATION ${package_dir})

# Paths are relative to the .pc file, so that the installed tree can be moved.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/keepfit.pc.in keepfit.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/keepfit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
# Debian requires an address. Whoever publishes the package puts a real one here.
set(CPACK_PACKAGE_CONTACT "The keepfit authors <authors@keepfit.invalid>"
    CACHE STRING "The maintainer of the .deb")
set(CPACK_PACKAGE_DESCRIPTION "The command-line tool, and the C library with its header.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=") # a program may use any later version
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/debian/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PRE_BUILD_SCRIPTS ${PROJECT_SOURCE_DIR}/cmake/debian/documents.cmake)
include(CPack)
