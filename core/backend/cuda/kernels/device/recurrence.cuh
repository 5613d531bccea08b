// y[t] = a[t] * y[t - 1] + b[t], with a thread for each row.

struct Parameters {
  const double* a;
  const double* b;
  double* y;
  Word rows;
  Word length;
};

KERNEL {
  const Word row = thread_number<Word>();
  if (row >= p.rows) return;
  double y = 0;
  for (Word i = row * p.length; i < (row + 1) * p.length; ++i) p.y[i] = y = p.a[i] * y + p.b[i];
}
