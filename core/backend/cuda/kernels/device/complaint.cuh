// How a kernel reports a bad value; see Complaint in gpu.h.

struct Complaint {
  struct Record {
    int number;
    double value;
  }* record;
  Word number;

  // Whether this is the first complaint, which must then give its value.
  __device__ bool is_first() const { return atomicCAS(&record->number, 0, int(number)) == 0; }
};
