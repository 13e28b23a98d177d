add_library(pintrace_serve INTERFACE)
