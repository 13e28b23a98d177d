pintrace_add_layer(formats/page USES ${formats})

# The page becomes one string, with its style and its scripts inside.
set(scripts data.js elements.js place.js dumps.js tables.js axis.js lanes.js holders.js process_rows.js timeline.js
            flame_tree.js flames.js main.js)
foreach(file page.html page.css ${scripts})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
file(READ page.html page)
file(READ page.css style)
set(script "\"use strict\";\n")
foreach(file ${scripts})
  file(READ ${file} text)
  string(APPEND script "${text}")
endforeach()
string(REPLACE "/* STYLE */" "${style}" page "${page}")
string(REPLACE "/* SCRIPTS */" "${script}" page "${page}")
file(CONFIGURE OUTPUT page.cpp @ONLY CONTENT [[
#include <string_view>
namespace pintrace::report {
extern const std::string_view kReportPage = R"page(@page@)page";
}
]])
target_sources(pintrace_formats_page PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page.cpp)
