#pragma once

#include <memory>

#include "diagnosis/diagnose.hpp"
#include "model/dump.hpp"

namespace pintrace {

// Has the evidence judged, and words the result.
Dump make_dump(std::shared_ptr<const Evidence> evidence);
// The same, with a study of that evidence that has caught up.
Dump make_dump(std::shared_ptr<const Evidence> evidence, Study& study);

}  // namespace pintrace
