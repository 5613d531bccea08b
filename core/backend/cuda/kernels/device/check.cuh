// A copy that complains of the first element outside a range.
#include "complaint.cuh"

struct Parameters {
  const From* from;
  To* to;
  Word count;
  double least;
  double most;
  Complaint complaint;
};

KERNEL {
  const auto value = [&](Word i) { return convert<double>(p.from[i]); };
  const auto is_good = [&](Word i) { return value(i) >= p.least && value(i) <= p.most; };
  const Word own = thread_number<Word>();
  if (own >= p.count) return;
  p.to[own] = convert<To>(p.from[own]);
  if (is_good(own) || !p.complaint.is_first()) return;
  // Whichever thread gets here, the message is the same.
  Word first = 0;
  while (is_good(first)) ++first;
  p.complaint.record->value = value(first);
}
