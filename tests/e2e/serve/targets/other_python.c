/* Looks to pintrace like a CPython that it does not know: one of VERSION, or else one that is too old to say.
 */
#include <stdio.h>

#ifdef VERSION
const unsigned long Py_Version = VERSION;
#endif

void Py_Initialize(void) {}

int main(void) {
  puts("ready");
  fflush(stdout);
  return getchar() != EOF;
}
