// What a kernel that was compiled for the host is given.
#pragma once

struct Index {
  unsigned x, y, z;
};

struct Machine {
  Index thread, block, block_size, grid_size;
  char* shared;
  void (*wait_for_block)();
  // The value that another lane of the warp gave.
  unsigned long long (*exchange)(unsigned long long value, unsigned lane);
};
