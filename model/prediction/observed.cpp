#include "model/prediction/observed.h"

#include <algorithm>
#include <cmath>

#include "model/analysis/old_collections.h"
#include "model/units.h"

namespace tenure::model {

Outcome observed_outcome(const Recording& recording, const Workload& workload) {
  const Totals& totals = recording.summary.totals;
  Outcome outcome{.young_collections = real(totals.young_collections),
                  .promoted_bytes = real(measured_promotion(totals)),
                  .pause_seconds = seconds_of(totals.young_pause_us + totals.full_pause_us + totals.marking_pause_us),
                  .young_pause_seconds = seconds_of(totals.young_pause_us)};
  double seen = 0;
  std::vector<double> filled_at;
  for (size_t position = 0; position < recording.collections.size(); ++position) {
    const Measured& measured = recording.collections[position].measured;
    const bool filled = old_filled_at(recording, position);
    if (filled) filled_at.push_back(seconds_of(measured.start_us));
    outcome.forced_collections += measured.full_collections > 0 && !filled ? 1 : 0;
    if (!measured.promoted_bytes || !measured.before) continue;
    ++seen;
    outcome.copied_bytes += real(measured.after.survivor_bytes() + *measured.promoted_bytes);
    outcome.mean_eden += real(measured.before->eden.used);
    outcome.mean_survivor += real(measured.survivor_limit_bytes);
    outcome.mean_threshold += measured.threshold ? real(*measured.threshold) : std::nan("");
  }
  outcome.copied_bytes = ratio(outcome.copied_bytes, seen) * outcome.young_collections;
  for (double* mean : {&outcome.mean_eden, &outcome.mean_survivor, &outcome.mean_threshold})
    *mean = seen > 0 ? *mean / seen : NAN;
  outcome.old_collections = real(filled_at.size());
  outcome.seconds_between_old_collections =
      filled_at.size() < 2 ? NAN : (filled_at.back() - filled_at.front()) / (outcome.old_collections - 1);
  std::ranges::transform(totals.promoted_by_cause, outcome.by_cause.begin(), real);
  for (size_t i = 0; i < std::min<size_t>(totals.estimated_age_bytes.size(), kMaxAge); ++i) {
    outcome.age_bytes.at(i) = ratio(real(totals.estimated_age_bytes[i]), outcome.young_collections);
  }
  for (const Workload::Site& site : workload.sites) outcome.by_site.push_back(site.observed_promoted_bytes);
  return outcome;
}

}  // namespace tenure::model
