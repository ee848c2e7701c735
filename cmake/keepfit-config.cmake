# Defines keepfit::keepfit, the shared library, and keepfit::keepfit_static.

include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/keepfit-targets.cmake)
