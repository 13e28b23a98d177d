find_program(PINTRACE_BPF_CLANG NAMES clang-16 clang-17 clang-18 clang-19 clang-20 clang REQUIRED)
find_program(PINTRACE_BPFTOOL bpftool PATHS /usr/sbin /sbin REQUIRED)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(processor arm64)
else()
  set(processor x86)
endif()
find_path(PINTRACE_KERNEL_HEADERS asm/ptrace.h REQUIRED)
# In a file, since the linter needs them too.
file(READ compile_flags.txt flags)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS compile_flags.txt)
file(CONFIGURE OUTPUT flags.txt CONTENT "${flags}-D__TARGET_ARCH_${processor}\n-idirafter${PINTRACE_KERNEL_HEADERS}\n")

# Compiles tracer.bpf.c with these flags, and makes NAME.skel.h available through the target pintrace_NAME_skeleton.
function(pintrace_add_bpf name)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/tracer.bpf.c)
  set(out ${CMAKE_CURRENT_BINARY_DIR}/${name})
  # Linking with bpftool drops the DWARF, which the kernel has no use for.
  add_custom_command(
    OUTPUT ${out}.skel.h
    COMMAND ${PINTRACE_BPF_CLANG} @${CMAKE_CURRENT_BINARY_DIR}/flags.txt ${ARGN}
            $<IF:$<BOOL:${PINTRACE_WERROR}>,-Werror,-Wno-error>
            -I${PROJECT_SOURCE_DIR} -I${PROJECT_SOURCE_DIR}/runtime/include
            -MD -MF ${out}.d -MT ${out}.skel.h -c ${source} -o ${out}.o
    COMMAND ${PINTRACE_BPFTOOL} gen object ${out}.bpf.o ${out}.o
    COMMAND ${PINTRACE_BPFTOOL} gen skeleton ${out}.bpf.o name ${name}_bpf > ${out}.skel.h
    DEPENDS ${source} ${CMAKE_CURRENT_BINARY_DIR}/flags.txt
    DEPFILE ${out}.d
    COMMENT "Compiling the BPF object ${name}"
    VERBATIM)
  add_library(pintrace_${name}_skeleton INTERFACE ${out}.skel.h)
  target_include_directories(pintrace_${name}_skeleton SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

pintrace_add_bpf(tracer)
pintrace_add_bpf(tracer_without_layouts -DWITH_LAYOUTS=0)
pintrace_add_bpf(tracer_without_loop_helper -DWITHOUT_LOOP_HELPER)

pintrace_check_includes(bpf_abi_includes bpf/abi)
pintrace_check_includes(bpf_arch_includes bpf/arch bpf/abi)
pintrace_check_includes(bpf_copying_includes bpf/copying bpf/abi bpf/arch)
pintrace_check_includes(bpf_runtimes_includes bpf/runtimes bpf/abi bpf/arch bpf/copying)
pintrace_check_includes(bpf_core_includes bpf/core bpf/abi/records.h bpf/abi/tables.h bpf/arch bpf/copying
                        bpf/runtimes/list.h)
foreach(folder abi arch copying runtimes core)
  add_dependencies(pintrace_tracer_skeleton bpf_${folder}_includes)
endforeach()
