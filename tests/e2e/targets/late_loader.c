/* Has no probes until it loads the library given. Then it pins until its input has a line or has ended. */
#include <dlfcn.h>
#include <poll.h>
#include <stddef.h>

int main(int argc, char** argv) {
  struct pollfd input = {0, POLLIN, 0};
  void (*pin_in_c)(int) = NULL;
  void* library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (!library) return 1;
  *(void**)&pin_in_c = dlsym(library, "pin_in_c");
  do {
    pin_in_c(3);
  } while (poll(&input, 1, 0) == 0);
  return 0;
}
