# Linked statically, so the other subcommands have no further library to load.
find_library(PINTRACE_NCURSES NAMES libncursesw.a ncursesw REQUIRED)
find_library(PINTRACE_TINFO NAMES libtinfo.a libtinfow.a tinfo REQUIRED)
pintrace_add_layer(commands/top USES ${formats} formats/top session session/monitor
                   LINKS ${PINTRACE_NCURSES} ${PINTRACE_TINFO} ${CMAKE_DL_LIBS})
# Its header has macros for many common words.
set_source_files_properties(terminal.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
