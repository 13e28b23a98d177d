set(man_page ${CMAKE_CURRENT_BINARY_DIR}/pintrace.1)
add_custom_command(OUTPUT ${man_page}.gz
                   COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/man/generate.sh $<TARGET_FILE:pintrace> > ${man_page}
                   COMMAND gzip --best --no-name --force ${man_page}
                   DEPENDS pintrace man/generate.sh man/closing.roff)
add_custom_target(man_page ALL DEPENDS ${man_page}.gz)

set(share ${CMAKE_INSTALL_DATADIR})
install(FILES ${man_page}.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion/pintrace.bash DESTINATION ${share}/bash-completion/completions RENAME pintrace)
install(FILES completion/pintrace.zsh DESTINATION ${share}/zsh/vendor-completions RENAME _pintrace)
install(FILES systemd/pintrace.service DESTINATION lib/systemd/system)
install(DIRECTORY kubernetes prometheus DESTINATION ${share}/pintrace PATTERN *.sh EXCLUDE)
set(prometheus_rule ${CMAKE_CURRENT_BINARY_DIR}/prometheusrule.yaml)
execute_process(COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/kubernetes/make-prometheusrule.sh OUTPUT_FILE ${prometheus_rule}
                COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS kubernetes/make-prometheusrule.sh prometheus/alerts.yml)
install(FILES ${prometheus_rule} DESTINATION ${share}/pintrace/kubernetes)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

# The sources that the manual links to go with it, at the same paths, so that its links work without the checkout.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page ${pages})
  file(READ ${page} text)
  # A square bracket would keep CMake from splitting the list.
  string(REPLACE "](" "<link>" text "${text}")
  string(REGEX MATCHALL "<link>[^)# ]+" links "${text}")
  list(TRANSFORM links REPLACE "^<link>|/$" "")
  cmake_path(GET page PARENT_PATH page_folder)
  foreach(link ${links})
    cmake_path(ABSOLUTE_PATH link BASE_DIRECTORY ${page_folder} NORMALIZE)
    cmake_path(RELATIVE_PATH link BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    if(path MATCHES "^(docs/|README.md$|\\.\\.)")
      continue()
    elseif(IS_DIRECTORY ${link})
      install(DIRECTORY ${link} DESTINATION ${CMAKE_INSTALL_DOCDIR}/${folder})
    elseif(EXISTS ${link})
      install(FILES ${link} DESTINATION ${CMAKE_INSTALL_DOCDIR}/${folder})
    endif()
  endforeach()
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The pintrace maintainers")
  set(CPACK_PACKAGE_DESCRIPTION "An eBPF tracer for the virtual threads of unmodified JVMs, and for fiber
libraries with its probes. It comes with the C++ runtime green.")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS systemtap-sdt-dev)
  set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/postinst
                                         ${CMAKE_CURRENT_SOURCE_DIR}/debian/prerm)
  set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
  include(CPack)
endif()
