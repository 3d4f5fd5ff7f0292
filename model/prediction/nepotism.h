// A young GC takes all of old to be alive, so a dead object there keeps alive the young ones that it points to. Their
// lifetimes then depend on how much is promoted. A full GC is not fooled, so it finds less of the survivor space alive.
#pragma once

#include <optional>

#include "model/prediction/lifetime_table.h"
#include "model/prediction/residents.h"

namespace tenure::model {

struct Nepotism {
  enum class Sign : uint8_t {
    full_gcs,  // they differ from the young ones by more than chance gives
    cliff,     // lifetimes end just where young GCs lose sight of the objects
    none,      // but the recording cannot rule it out
  };

  // Empty if the recording rules it out.
  static std::optional<Nepotism> find(const Recording& recording, std::span<const Residents> residents,
                                      const LifetimeTable& lifetimes);

  [[nodiscard]] bool bears_on(Reading reading) const { return sign != Sign::none || reading == Reading::shortest; }

  // What becomes of the lifetimes that were `seen`, where `holding` times as many objects die in old as did then.
  [[nodiscard]] LifetimeTable lifetimes_at(double holding, const LifetimeTable& seen, Reading reading) const;

  // Shares of the survivor space that are found alive one cycle later. The second is measured only with
  // `Sign::full_gcs`.
  double kept_by_young_gc = 0;
  double kept_by_full_gc = 0;
  double cycle_bytes = 0;
  double oldest_age = 0;  // in the survivor space; well beyond it only old collections saw objects alive
  Sign sign = Sign::full_gcs;
};

}  // namespace tenure::model
