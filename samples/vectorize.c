// Only `restrict` tells the vectorizer that y and x do not overlap.
void saxpy(float *restrict y, const float *restrict x, float a, int n) {
  for (int i = 0; i < n; i++)
    y[i] += a * x[i];
}

// A reduction: partial sums in each lane, added up after the loop.
int dot(const short *a, const short *b, int n) {
  int sum = 0;
  for (int i = 0; i < n; i++)
    sum += a[i] * b[i];
  return sum;
}
