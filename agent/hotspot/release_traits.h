// What differs between JDK releases and is not in the JVM's own tables. Run on 8u112, 8u472, 11, 17, 21 and 25.
#pragma once

#include <array>
#include <cstdint>

namespace tenure::agent::hotspot {

struct ReleaseTraits {
  uint32_t release;
  int interpreter_bytecode_slot;  // in words from the frame pointer
  uint8_t packed_number_bias;     // added to each byte, so that none is zero
  bool has_eden_shortcuts;        // generated code that takes memory from Eden by itself
  bool refill_reports_size;       // `allocate_new_tlab` may return less than was asked, and says how much
  bool retires_before_asking;     // a full TLAB is retired before `unsafe_max_tlab_alloc`, not after
  bool g1_age_table_is_late;
  bool g1_humongous_top_spans;  // a humongous object's first region reaches over the rest
  bool g1_hangs_at_exit;        // a pause can wait for the marking thread after that has been stopped
};

inline constexpr auto kReleases = std::to_array<ReleaseTraits>({
    {8, -7, 0, true, false, false, true, true, true},
    {11, -8, 0, false, true, false, false, false, false},
    {17, -8, 0, false, true, false, false, false, false},
    {21, -8, 1, false, true, false, false, false, false},
    {25, -8, 1, false, true, true, false, false, false},
});

}  // namespace tenure::agent::hotspot
