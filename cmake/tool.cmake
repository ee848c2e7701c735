# The command-line tool. It sees include/ but not src/, so it can use only the public API.

find_package(PkgConfig REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Iconv REQUIRED)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED) # LGPL, so linked dynamically

file(GLOB_RECURSE tool_sources CONFIGURE_DEPENDS tool/*.c)
list(FILTER tool_sources EXCLUDE REGEX "/tool/main\\.c$")

# All but main(), so that tests and fuzz targets can link it too.
add_library(keepfit_commands STATIC ${tool_sources})
target_include_directories(keepfit_commands PUBLIC tool ${CSV_INCLUDE_DIR})
target_link_libraries(keepfit_commands PUBLIC keepfit_static PkgConfig::JANSSON PkgConfig::UTF8PROC
                      ${CSV_LIBRARY} ZLIB::ZLIB Iconv::Iconv m)

add_executable(keepfit tool/main.c)
target_link_libraries(keepfit PRIVATE keepfit_commands)
