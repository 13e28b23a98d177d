/* Userspace runs this to name an address of the kernel's. /proc/kallsyms takes a tenth of a second to read,
 * and a further privilege. */
#pragma once

#include "bpf/arch/helpers.h"

char kernel_name[128];

SEC("raw_tp")
int name_kernel_address(__u64* context) {
  static const char format[] = "%ps";
  __u64 address = context[0];
  bpf_snprintf(kernel_name, sizeof kernel_name, format, &address, sizeof address);
  return 0;
}
