// What idgen_health() has found so far.
#pragma once

#include "pg/boundary/postgres.hpp"

extern "C" {
#include <utils/array.h>
}

namespace idgen::pg {

class Diagnosis {
public:
    // Something needs attention, but IDs are still made.
    void warn(const char* problem);
    // A node-based generator would raise an error now.
    void fail(const char* problem);

    const char* status() const { return failing_ ? "failing" : problems_ != nullptr ? "warning" : "healthy"; }
    Datum problems() const;

private:
    ArrayBuildState* problems_ = nullptr;
    bool failing_ = false;
};

}  // namespace idgen::pg
