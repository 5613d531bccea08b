// A thread searches one channel of one box.
#include "places.cuh"

struct Parameters {
  Places boxes;
  const T* images;
  T* maxima;
  int* where;
};

KERNEL {
  constexpr T kLowest = sizeof(T) == 4 ? -0x1.fffffep127 : -0x1.fffffffffffffp1023;
  const Places& boxes = p.boxes;
  const Word own = thread_number<Word>();
  const Word box = own / boxes.channels;
  if (box >= boxes.count) return;
  const Word top = bounded(boxes.field(0, box), boxes.height);
  const Word left = bounded(boxes.field(1, box), boxes.width);
  const Word bottom = bounded(boxes.field(2, box), boxes.height);
  const Word right = bounded(boxes.field(3, box), boxes.width);
  const Word image = boxes.image_of[box];
  const bool is_empty = !boxes.exists(image) || top >= bottom || left >= right;
  const T* const channel = p.images + (own - box * boxes.channels);
  T largest = is_empty ? 0 : kLowest;
  int where = -1;
  for (Word y = top; !is_empty && y < bottom; ++y) {
#pragma unroll 1
    for (Word x = left; x < right; ++x) {
      const int pixel = (image * boxes.height + y) * boxes.width + x;
      if (!(channel[pixel * boxes.channels] > largest)) continue;
      largest = channel[pixel * boxes.channels];
      where = pixel;
    }
  }
  p.maxima[own] = largest;
  p.where[own] = where;
}
