// What the stages of sorting share. Needs Int, and Key, which is unsigned.

// The position breaks ties, which makes any sorting algorithm stable.
struct alignas(sizeof(Key) + sizeof(Int) > 8 ? 16 : 8) Entry {
  Key key;
  Int position;

  __device__ bool operator<(const Entry& other) const {
    return key != other.key ? key < other.key : position < other.position;
  }
};

// Lines of entries for the next stage, or of positions after the last. Of each sorted run, only the
// first `kept` are written.
struct Destination {
  void* data;
  Word is_last;
  Word length;
  Word kept;

  __device__ void put(Int line, Int run_start, Int rank, const Entry& entry) const {
    if (rank >= Int(kept)) return;
    if (is_last) {
      static_cast<Word*>(data)[line * Int(kept) + rank] = entry.position;
    } else {
      static_cast<Entry*>(data)[line * Int(length) + run_start + rank] = entry;
    }
  }
};
