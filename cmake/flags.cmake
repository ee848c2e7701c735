if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _DARWIN_C_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-missing-field-initializers)

if(CMAKE_C_COMPILER_ID MATCHES Clang)
  add_compile_options(-Wno-enum-float-conversion) # in C, an enum is the way to name a constant
endif()

# Only the kernels may fuse a multiply and an add, so the rest rounds alike on every processor.
add_compile_options(-ffp-contract=off -fno-math-errno)

# On Windows gcc does not align the stack for AVX, though it moves vectors as if it did.
if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  add_compile_options(-Wa,-muse-unaligned-vector-move)
  add_compile_options(-Wno-float-conversion) # of which MinGW's own isnan is guilty
endif()

if(KEEPFIT_WERROR)
  add_compile_options(-Werror)
endif()
if(KEEPFIT_SANITIZE)
  add_compile_options(-fsanitize=${KEEPFIT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=${KEEPFIT_SANITIZE})
endif()
if(KEEPFIT_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()
