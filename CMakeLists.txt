cmake_minimum_required(VERSION 3.21)

file(STRINGS include/keepfit.h version REGEX "^#define KF_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(keepfit VERSION ${version} LANGUAGES C
        DESCRIPTION "Learn from a table, then keep learning without the old rows")

option(KEEPFIT_TOOL "Build the command-line tool" ${PROJECT_IS_TOP_LEVEL})
option(KEEPFIT_WERROR "Treat warnings as errors" OFF)
option(KEEPFIT_FUZZ "Build the fuzz targets, which need clang" OFF)
set(KEEPFIT_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined")

include(GNUInstallDirs)
include(cmake/flags.cmake)
include(cmake/library.cmake)

if(KEEPFIT_TOOL)
  include(cmake/tool.cmake)
endif()
if(SKBUILD)
  include(cmake/wheel.cmake)
elseif(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
  include(cmake/development.cmake)
endif()
