#include "model/collection.h"

#include <algorithm>

namespace tenure::model {

void add_by_index(std::vector<uint64_t>& sums, size_t index, uint64_t bytes) {
  if (sums.size() <= index) sums.resize(index + 1);
  sums[index] += bytes;
}

void add_each(std::vector<uint64_t>& sums, const std::vector<uint64_t>& more) {
  for (size_t i = 0; i < more.size(); ++i) add_by_index(sums, i, more[i]);
}

void add_at_age(AgeTable& table, uint32_t age, uint64_t bytes) {
  add_by_index(table, std::clamp(age, 1U, kMaxAge) - 1, bytes);
}

Agreement& Agreement::operator+=(const Agreement& other) {
  right += other.right;
  promoted_early += other.promoted_early;
  promoted_late += other.promoted_late;
  wrong_age += other.wrong_age;
  return *this;
}

}  // namespace tenure::model
