# Programs for those who work on keepfit: one for each file, and none built unless it is asked for.
# The targets `tests`, `benchmarks`, `examples` and `fuzzers` each build a whole kind.

enable_testing()

# Adds a program for each file that matches, and lists their names in the variable `group`.
function(keepfit_add_programs group pattern prefix)
  add_custom_target(${group})
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  if(NOT KEEPFIT_TOOL)
    list(FILTER sources EXCLUDE REGEX "_(reader|tool)[^/]*$")
  endif()
  if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux)
    list(FILTER sources EXCLUDE REGEX "_linux[^/]*$")
  endif()
  foreach(source ${sources})
    cmake_path(GET source STEM stem)
    set(name ${prefix}${stem})
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_include_directories(${name} PRIVATE src tests)
    target_link_libraries(${name} PRIVATE ${ARGN} keepfit_static Threads::Threads m)
    if(name MATCHES "_(reader|tool)")
      target_link_libraries(${name} PRIVATE keepfit_commands)
    endif()
    # A program that replaces a function defines __wrap_NAME.
    file(STRINGS ${source} wrappers REGEX "__wrap_")
    string(REGEX MATCHALL "__wrap_[a-z0-9_]+" wrappers "${wrappers}")
    list(TRANSFORM wrappers REPLACE "__wrap_" "LINKER:--wrap=")
    target_link_options(${name} PRIVATE ${wrappers})
    add_dependencies(${group} ${name})
    list(APPEND names ${name})
  endforeach()
  set(${group} ${names} PARENT_SCOPE)
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS tests/support/*.c)
add_library(test_support STATIC EXCLUDE_FROM_ALL ${support_sources})
target_include_directories(test_support PRIVATE src tests)
target_compile_definitions(test_support PUBLIC KF_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC keepfit_static cmocka)

keepfit_add_programs(tests tests/unit/test_*.c "" test_support)
foreach(name ${tests})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

keepfit_add_programs(benchmarks bench/*.c bench_)
keepfit_add_programs(examples examples/*.c example_)

if(KEEPFIT_FUZZ)
  keepfit_add_programs(fuzzers tests/fuzz/fuzz_*.c "" -fsanitize=fuzzer test_support)
endif()
