void lock(int id) noexcept;
void unlock(int id) noexcept;
int fetch(int key);

template <int Id> struct Guard {
  Guard() { lock(Id); }
  ~Guard() { unlock(Id); }
};

template <typename T> T larger(T a, T b) { return a < b ? b : a; }

// Once `larger` is known not to throw, its invoke becomes a call. That of `fetch` stays.
int fetch_at_least(int key, int floor) {
  try {
    Guard<3> guard;
    return larger(fetch(key), floor);
  } catch (int code) {
    return -code;
  }
}
