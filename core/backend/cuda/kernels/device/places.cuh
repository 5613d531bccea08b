// The operands that backend/regions.h describes.

struct Places {
  Word images, height, width, channels;
  Word count;
  const Word* image_of;
  const T* fields[kFields];

  __device__ double field(int number, Word place) const { return fields[number][place]; }
  __device__ bool exists(Word image) const { return image >= 0 && image < images; }
};

// The whole number from 0 to `most` that is nearest; 0 for NaN.
__device__ inline Word bounded(double number, Word most) {
  return number > 0 ? Word(lesser(number, double(most))) : 0;
}
