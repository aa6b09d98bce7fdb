// A few lines that instantiate a great deal of the standard library.
#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

template <class Key, class Value> std::vector<Key> ranked(const std::vector<std::pair<Key, Value>> &rows) {
  std::map<Key, Value> totals;
  std::unordered_map<Key, std::shared_ptr<int>> counts;
  for (const auto &[key, value] : rows) {
    totals[key] += value;
    counts.try_emplace(key, std::make_shared<int>());
    ++*counts[key];
  }
  std::vector<Key> keys;
  for (const auto &entry : totals)
    keys.push_back(entry.first);
  std::function<bool(const Key &, const Key &)> before = [&](const Key &a, const Key &b) {
    return std::pair(*counts[a], totals[a]) > std::pair(*counts[b], totals[b]);
  };
  std::stable_sort(keys.begin(), keys.end(), before);
  return keys;
}

template std::vector<std::string> ranked(const std::vector<std::pair<std::string, double>> &);
template std::vector<int> ranked(const std::vector<std::pair<int, std::string>> &);
template std::vector<long> ranked(const std::vector<std::pair<long, float>> &);
