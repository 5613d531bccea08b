// Merges pairs of sorted runs. Each entry finds by bisection how many of the other run precede it.
#include "sort.cuh"
#include "walk.cuh"

struct Parameters {
  Destination destination;
  const Entry* entries;
  Word count;
  Divisor length;
  Word run;  // a power of 2
};

KERNEL {
  const Int i = thread_number<Int>();
  if (i >= Int(p.count)) return;
  const Int length = p.length.value;
  const Int run = p.run;
  const Int line = p.length.quotient(i);
  const Int place = i - line * length;
  const Int rank = place & (run - 1);
  if (rank >= Int(p.destination.kept)) return;
  const Entry entry = p.entries[i];
  const Int other = (place - rank) ^ run;
  Int low = 0;
  Int high = lesser(lesser(run, length - other), Int(p.destination.kept));
  while (low < high) {
    const Int middle = (low + high) / 2;
    if (p.entries[line * length + other + middle] < entry) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  p.destination.put(line, other & ~run, rank + low, entry);
}
