struct vec {
  int len;
  int *data;
};

static int clamp(int x, int limit) { return x > limit ? limit : x; }

// A store to data[i] may change len, so the loop has no trip count and stays scalar.
void scale(struct vec *v, int k) {
  for (int i = 0; i < v->len; i++)
    v->data[i] = clamp(v->data[i] * 8 + k / 4, 255);
}
