# zig carries macOS's headers and the stubs of its C library. `make .venv/cross.installed` gets it.

set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES CMAKE_SYSTEM_PROCESSOR)
set(CMAKE_C_COMPILER ${CMAKE_CURRENT_LIST_DIR}/../../.venv/bin/python-zig cc
    -target ${CMAKE_SYSTEM_PROCESSOR}-macos)
set(CMAKE_INSTALL_NAME_TOOL true) # nothing is installed
