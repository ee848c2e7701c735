# libkeepfit, static and shared, from one set of objects.

find_package(Threads REQUIRED)

if(WIN32)
  set(systems windows)
  set(system_libraries advapi32)
elseif(APPLE)
  set(systems posix macos)
else()
  set(systems posix linux)
  set(system_libraries Threads::Threads m)
endif()

file(GLOB_RECURSE portable_sources CONFIGURE_DEPENDS src/*.c)
file(GLOB vector_sources CONFIGURE_DEPENDS src/kernels/*_vector.c)
list(FILTER portable_sources EXCLUDE REGEX "_vector\\.c$|/src/system/[a-z]+\\.c$")
list(TRANSFORM systems REPLACE "(.+)" "src/system/\\1.c" OUTPUT_VARIABLE system_sources)

add_library(keepfit_static STATIC)
add_library(keepfit_shared SHARED)
add_library(keepfit::keepfit ALIAS keepfit_shared)
add_library(keepfit::keepfit_static ALIAS keepfit_static)
foreach(kind static shared)
  set_target_properties(keepfit_${kind} PROPERTIES OUTPUT_NAME keepfit)
  target_include_directories(keepfit_${kind} PUBLIC
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(keepfit_${kind} PRIVATE ${system_libraries})
endforeach()
if(MINGW)
  target_link_options(keepfit_shared PRIVATE -static-libgcc) # so that it needs no other DLL
endif()

function(keepfit_add_objects name)
  add_library(${name} OBJECT ${ARGN})
  target_include_directories(${name} PRIVATE include src)
  target_compile_definitions(${name} PRIVATE KF_BUILDING)
  target_sources(keepfit_static PRIVATE $<TARGET_OBJECTS:${name}>)
  target_sources(keepfit_shared PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

set(KEEPFIT_CONSTANTS "" CACHE STRING "For benchmarks: name=value;... of src/settings/constants.h")
if(KEEPFIT_CONSTANTS)
  list(JOIN KEEPFIT_CONSTANTS ",." overrides)
  set_source_files_properties(src/settings/constants.c PROPERTIES
                              COMPILE_DEFINITIONS "KF_CONSTANT_OVERRIDES=.${overrides}"
                              COMPILE_OPTIONS -Wno-override-init)
endif()

# A row must round alike alone and in a table. Under clang, "fast" fuses only where the optimiser
# happens to see a chance, and "on" fuses each expression. gcc fuses only with "fast".
set(fusing $<IF:$<C_COMPILER_ID:GNU>,fast,on>)

# The kernels are compiled once for each instruction set, and one set is chosen at run time.
function(keepfit_add_kernels isa)
  keepfit_add_objects(keepfit_${isa} ${vector_sources})
  target_compile_definitions(keepfit_${isa} PRIVATE KF_ISA=${isa})
  target_compile_options(keepfit_${isa} PRIVATE -ffp-contract=${fusing} ${ARGN})
endfunction()

keepfit_add_objects(keepfit_portable ${portable_sources} ${system_sources})

# An exported C file reads cells and derives features with the library's own lines.
foreach(header cells/words.h cells/alike.h cells/numeral.h cells/numeral_scanner.h history/entity.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/${header})
  file(READ src/${header} lines)
  string(REGEX REPLACE "#include \"[^\n]*\n" "" lines "${lines}")
  string(HEX "${lines}" bytes)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  file(CONFIGURE OUTPUT embedded/${header}.inc CONTENT "${bytes}\n")
endforeach()
target_include_directories(keepfit_portable PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)

set(processor ${CMAKE_SYSTEM_PROCESSOR})
if(CMAKE_OSX_ARCHITECTURES)
  set(processor ${CMAKE_OSX_ARCHITECTURES})
endif()
keepfit_add_kernels(baseline)
if(processor MATCHES "x86_64|AMD64")
  keepfit_add_kernels(avx2 -mavx2 -mfma)
  keepfit_add_kernels(avx512 -mavx512f -mfma)
endif()
