#include "viewer-cli/errors.h"

#include "viewer-cli/io.h"

namespace tenure::viewer {

int exit_code_of(const std::function<int()>& body) try { return body(); } catch (const UsageError& error) {
  tell(error.what());
  return 2;
} catch (const std::exception& error) {
  tell(error.what());
  return 1;
}

}  // namespace tenure::viewer
