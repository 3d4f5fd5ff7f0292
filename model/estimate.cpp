#include "model/estimate.h"

#include <algorithm>
#include <cmath>

namespace tenure::model {
namespace {

// Wilson and Hilferty's approximation of a gamma quantile.
double gamma_quantile(double shape, double z) {
  const double root = std::max(0.0, 1 - 1 / (9 * shape) + z / (3 * std::sqrt(shape)));
  return shape * root * root * root;
}

}  // namespace

double sample_weight(uint64_t size, double interval) {
  const auto bytes = static_cast<double>(size);
  return bytes / -std::expm1(-bytes / interval);
}

Range Estimate::interval() const {
  if (bytes <= 0 || variance <= 0) return {bytes, bytes};
  constexpr double kZ95 = 1.959964;
  const double unit = variance / bytes;
  const double shape = bytes / unit + 0.5;  // Jeffreys' interval for the equivalent count
  return {std::min(bytes, unit * gamma_quantile(shape, -kZ95)), unit * gamma_quantile(shape, kZ95)};
}

}  // namespace tenure::model
