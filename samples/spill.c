double next(void);

// A call may overwrite every SSE register, so scale and sum wait on the stack.
double total(double scale, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++)
    sum += next() * scale;
  return sum;
}
