struct Parameters {
  Word* numbers;
  Word count;
};

KERNEL {
  const Word i = thread_number<Word>();
  if (i < p.count) p.numbers[i] = i;
}
