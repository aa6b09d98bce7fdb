// Loops that are unrolled, unswitched, vectorized, deleted or turned into calls.
void clear(int *values, long count) {
  for (long i = 0; i < count; i++) values[i] = 0;
}

int triangle(int n) {
  int sum = 0;
  for (int i = 1; i <= n; i++) sum += i;
  return sum;
}

void add_or_subtract(float *to, const float *from, int count, int subtract) {
  for (int i = 0; i < count; i++) to[i] = subtract ? to[i] - from[i] : to[i] + from[i];
}

void multiply(double result[2][2], const double a[2][2], const double b[2][2]) {
  double product[2][2] = {0};
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++)
      for (int k = 0; k < 2; k++) product[i][j] += a[i][k] * b[k][j];
  __builtin_memcpy(result, product, sizeof product);
}

int find(const char *text, char wanted) {
  for (int i = 0; text[i]; i++)
    if (text[i] == wanted) return i;
  return -1;
}
