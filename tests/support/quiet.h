/* How a target knows that the threads which it has started have got as far as they can. For C and C++. */
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static inline bool is_thread_asleep(long tid) {
  char path[64];
  char stat[128] = "";
  snprintf(path, sizeof path, "/proc/self/task/%ld/stat", tid);
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool is_read = read(file, stat, sizeof stat - 1) > 0;
  close(file);
  return is_read && strstr(stat, ") S ");
}

/* Whether every other OS thread of this process is asleep. One pass can miss work that goes from one thread
 * to another as we read, so it takes several. */
static inline bool are_others_asleep(void) {
  DIR* threads = opendir("/proc/self/task");
  if (!threads) abort();
  bool are_asleep = true;
  for (int pass = 0; pass < 3; ++pass, rewinddir(threads)) {
    for (const struct dirent* entry = readdir(threads); entry && are_asleep; entry = readdir(threads)) {
      char* end = 0;
      const long tid = strtol(entry->d_name, &end, 10);
      are_asleep = end == entry->d_name || tid == gettid() || is_thread_asleep(tid);
    }
  }
  closedir(threads);
  return are_asleep;
}
