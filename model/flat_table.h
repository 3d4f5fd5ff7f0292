#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/random.h"

namespace tenure::model {

// An append-only hash table whose entries are numbered in the order they came. It never grows past
// `limit`, and reserves that much address space at once, so growing never holds two copies.
template <class Key, class Value = std::monostate>
class FlatTable {
 public:
  struct Entry {
    Key key;
    [[no_unique_address]] Value value;
  };

  explicit FlatTable(size_t limit) : limit_(limit), slots_(kFirstSlots) { entries_.reserve(limit); }

  template <class Lookup>
  [[nodiscard]] std::optional<uint32_t> find(const Lookup& key) const {
    const uint32_t found = slots_[slot_of(key)];
    return found == 0 ? std::nullopt : std::optional(found - 1);
  }

  // Adds the key if it is new and the table is under `fill` of its limit.
  template <class Lookup>
  std::optional<uint32_t> intern(const Lookup& key, double fill = 1) {
    const size_t slot = slot_of(key);
    if (slots_[slot] != 0) return slots_[slot] - 1;
    if (fullness() >= fill) return std::nullopt;
    add(slot, Key(key));
    return entries_.size() - 1;
  }

  void clear() {
    entries_.clear();
    std::ranges::fill(slots_, 0);
  }

  Entry& operator[](size_t index) { return entries_[index]; }
  const Entry& operator[](size_t index) const { return entries_[index]; }
  [[nodiscard]] size_t size() const { return entries_.size(); }
  [[nodiscard]] double fullness() const { return static_cast<double>(size()) / static_cast<double>(limit_); }

 private:
  static constexpr size_t kFirstSlots = 256;

  template <class Lookup>
  [[gnu::always_inline]] static uint64_t hash(const Lookup& key) {
    if constexpr (std::is_same_v<Key, std::string>) {
      return std::hash<std::string_view>()(key);
    } else {
      static_assert(std::has_unique_object_representations_v<Key>, "padding would be hashed");
      std::array<uint64_t, (sizeof(Key) + 7) / 8> words{};
      std::memcpy(words.data(), &key, sizeof(Key));
      uint64_t sum = 0;
      for (const uint64_t word : words) sum = mix(sum + word);
      return sum;
    }
  }

  template <class Lookup>
  [[nodiscard]] size_t slot_of(const Lookup& key) const {
    const size_t mask = slots_.size() - 1;
    size_t slot = hash(key) & mask;
    while (slots_[slot] != 0 && !(entries_[slots_[slot] - 1].key == key)) slot = (slot + 1) & mask;
    return slot;
  }

  [[gnu::noinline]] void add(size_t slot, Key key) {
    entries_.push_back({std::move(key), {}});
    slots_[slot] = static_cast<uint32_t>(entries_.size());
    if (entries_.size() * 4 <= slots_.size() * 3) return;
    slots_.assign(slots_.size() * 2, 0);
    for (uint32_t i = 0; i < entries_.size(); ++i) slots_[slot_of(entries_[i].key)] = i + 1;
  }

  size_t limit_;
  std::vector<Entry> entries_;
  std::vector<uint32_t> slots_;  // an entry's number plus one; 0 is free
};

}  // namespace tenure::model
