# The Python wheel holds the shared library alone, as keepfit/libkeepfit.so.

set_target_properties(keepfit_static PROPERTIES EXCLUDE_FROM_ALL ON)
install(TARGETS keepfit_shared LIBRARY DESTINATION keepfit)
