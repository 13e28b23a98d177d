#pragma once

#include <iostream>
#include <limits>
#include <string_view>

// Tells the test that it has come this far, and waits for a line or the end of the input.
inline void handshake(std::string_view word) {
  std::cout << word << std::endl;
  std::cin.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
}
