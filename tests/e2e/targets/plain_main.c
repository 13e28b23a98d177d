/* Pins three times, once its input has a line or has ended. */
#include <stdio.h>

void pin_in_c(int count);

int main(void) {
  puts("ready");
  fflush(stdout);
  getchar();
  pin_in_c(3);
  return 0;
}
