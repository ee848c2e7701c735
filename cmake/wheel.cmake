# The Python wheel holds the shared library and the tool, in the package's folder.

set_target_properties(keepfit_static PROPERTIES EXCLUDE_FROM_ALL ON)
install(TARGETS keepfit_shared LIBRARY DESTINATION keepfit RUNTIME DESTINATION keepfit
        ARCHIVE DESTINATION keepfit EXCLUDE_FROM_ALL)
if(TARGET keepfit)
  set_target_properties(keepfit PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS keepfit RUNTIME DESTINATION keepfit)
endif()

# scripts/build-wheel gathers the licences of the libraries that it is going to add.
if(KEEPFIT_BUNDLE)
  install(DIRECTORY ${KEEPFIT_BUNDLE}/ DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
endif()
