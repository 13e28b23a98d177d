/* The kernel's types and libbpf's helpers, for every BPF header.
 *
 * Global (`__noinline`) functions are verified once, not at every call, which keeps loading quick. On
 * Linux 6.1, a chain of calls may be 8 deep and use 512 bytes of stack, with each frame rounded up to 32. */
#pragma once

#include "bpf/arch/kernel_types.h"
/* The order matters: libbpf's headers need the types above and those of linux/bpf.h. */
#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "bpf/abi/records.h"

static __always_inline __u64 smaller(__u64 a, __u64 b) { return a < b ? a : b; }
static __always_inline __u64 larger(__u64 a, __u64 b) { return a > b ? a : b; }

/* A pointer as a number, which the verifier lets us pass to a global function or calculate with. */
static __always_inline __u64 address_of(const void* pointer) {
  __u64 address = 0;
  bpf_probe_read_kernel(&address, sizeof address, &pointer);
  return address;
}

static __always_inline struct file* file_of(struct task_struct* task, __s32 fd) {
  struct file* file = NULL;
  struct fdtable* table = BPF_CORE_READ(task, files, fdt);
  if ((__u32)fd < BPF_CORE_READ(table, max_fds))
    bpf_probe_read_kernel(&file, sizeof(void*), BPF_CORE_READ(table, fd) + fd);
  return file;
}

enum { FILE_IS_PIPE = 0010000, FILE_IS_SOCKET = 0140000 };

static __always_inline __u32 type_of_file(struct file* file) {
  enum { TYPE_MASK = 0170000 };
  return BPF_CORE_READ(file, f_inode, i_mode) & TYPE_MASK;
}

/* `into` has room for 108 bytes. Returns how many the name has. */
static __always_inline __u32 copy_unix_name(char* into, struct unix_address* address) {
  enum { LONGEST = 108 };
  /* The name follows the length and the family. */
  const char* name =
      (const char*)address + bpf_core_field_offset(struct unix_address, len) + sizeof(int) + sizeof(short);
  __u64 size = BPF_CORE_READ(address, len) - sizeof(short);
  /* The length of a path counts a final null, even where the path leaves no room for it. */
  if (size == LONGEST + 1) size = LONGEST;
  barrier_var(size);
  return size <= LONGEST && bpf_probe_read_kernel(into, size, name) == 0 ? size : 0;
}

/* For bitmaps of threads or processes, which spare all other tasks a lookup in a map. */
enum { MOST_TIDS = 4 * 1024 * 1024, TID_WORDS = MOST_TIDS / 64 };
