# The command-line tool. It sees include/ but not src/, so it can use only the public API.

# The Python package installs without the tool, if it must.
if(WIN32)
  message(STATUS "The keepfit command is left out: it does not run on Windows.")
  set(KEEPFIT_TOOL OFF)
  return()
elseif(NOT SKBUILD OR KEEPFIT_BUNDLE)
  set(required REQUIRED)
endif()

find_package(PkgConfig ${required})
find_package(ZLIB ${required})
find_package(Iconv ${required})
if(PKG_CONFIG_FOUND)
  pkg_check_modules(JANSSON ${required} IMPORTED_TARGET jansson>=2.13)
  pkg_check_modules(UTF8PROC ${required} IMPORTED_TARGET libutf8proc)
endif()
find_path(CSV_INCLUDE_DIR csv.h ${required})
find_library(CSV_LIBRARY csv ${required}) # LGPL, so linked dynamically
if(NOT (ZLIB_FOUND AND Iconv_FOUND AND JANSSON_FOUND AND UTF8PROC_FOUND
        AND CSV_INCLUDE_DIR AND CSV_LIBRARY))
  message(WARNING "The keepfit command is left out, since some of its libraries were not found.")
  return()
endif()

file(GLOB_RECURSE tool_sources CONFIGURE_DEPENDS tool/*.c)
list(FILTER tool_sources EXCLUDE REGEX "/tool/main\\.c$")

# All but main(), so that tests and fuzz targets can link it too.
add_library(keepfit_commands STATIC ${tool_sources})
target_include_directories(keepfit_commands PUBLIC tool ${CSV_INCLUDE_DIR})
target_link_libraries(keepfit_commands PUBLIC keepfit_static PkgConfig::JANSSON PkgConfig::UTF8PROC
                      ${CSV_LIBRARY} ZLIB::ZLIB Iconv::Iconv m)

add_executable(keepfit tool/main.c)
target_link_libraries(keepfit PRIVATE keepfit_commands)
