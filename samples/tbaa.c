struct account {
  int id;
  int balance;
  float rate;
};

// The paths account+4 and account+0 differ, so the store to id cannot change balance.
int other_field(struct account *a, struct account *b) {
  a->balance = 100;
  b->id = 7;
  return a->balance;
}

// A float is never an int.
int other_type(struct account *a, float *rate) {
  a->balance = 100;
  *rate = 0.5f;
  return a->balance;
}

// A plain int may be any int field, so this load stays.
int any_int(struct account *a, int *count) {
  a->balance = 100;
  *count = 7;
  return a->balance;
}
