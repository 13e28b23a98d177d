// What a kernel has, whatever it calls itself. Distributions give old releases newer features.
#pragma once

#include <string>
#include <vector>

#include "system/kernel/kernel_types.hpp"

namespace pintrace {

// Those that pintrace can do without.
struct KernelFeatures {
  bool switch_has_state = false;
  bool has_loop_helper = false;
  bool has_hook_after_switch = false;
  bool has_hook_in_faults = false;
  bool can_find_mappings = false;
  bool can_scan_one_process = false;

  static KernelFeatures of(const KernelTypes& types);
  // What is lost for lack of the others, each as a phrase.
  [[nodiscard]] std::vector<std::string> limits() const;
};

// Throws, and names each one, if the kernel lacks any that pintrace needs.
void require_features(const KernelTypes& types);

}  // namespace pintrace
