add_executable(drip programs/green/drip.cpp)
target_link_libraries(drip PRIVATE pintrace::green)
target_compile_options(drip PRIVATE -O2 -g -fomit-frame-pointer)

add_test(NAME Scoreboard.CannotBeFooled WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
         COMMAND /usr/bin/python3 -B -m unittest discover --start-directory scoreboard --top-level-directory .)
add_test(NAME Scoreboard.EachSnapshotKeepsItsGrade COMMAND ${PROJECT_SOURCE_DIR}/scripts/score.sh)
set_tests_properties(Scoreboard.EachSnapshotKeepsItsGrade
                     PROPERTIES ENVIRONMENT PINTRACE_UNDER_TEST=$<TARGET_FILE:pintrace>)
