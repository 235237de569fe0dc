#include "pg/lease/end_file.hpp"

#include <unistd.h>

#include <cinttypes>

extern "C" {
#include <storage/fd.h>
}

namespace idgen::pg {
namespace {

constexpr const char* kFile = "idgen_lease_end";
constexpr const char* kUnfinishedFile = "idgen_lease_end.tmp";

void log_failure(const char* action, const char* file) {
    ereport(LOG, errcode_for_file_access(), errmsg("idgen: could not %s file \"%s\": %m", action, file));
}

}  // namespace

void save_lease_end(const std::optional<LeaseEnd>& end) {
    if (!end) {
        if (unlink(kFile) != 0 && errno != ENOENT) {
            log_failure("remove", kFile);
        }
        return;
    }
    FILE* file = AllocateFile(kUnfinishedFile, PG_BINARY_W);
    const bool written =
        file != nullptr && fprintf(file, "%s %" PRId64 "\n", end->token.data(), end->time) > 0;
    if (file != nullptr && FreeFile(file) == 0 && written) {
        durable_rename(kUnfinishedFile, kFile, LOG);
    } else {
        log_failure("write", kUnfinishedFile);
    }
}

std::optional<LeaseEnd> load_lease_end() {
    FILE* file = AllocateFile(kFile, PG_BINARY_R);
    if (file == nullptr) {
        if (errno != ENOENT) {
            log_failure("read", kFile);
        }
        return std::nullopt;
    }
    LeaseEnd end;
    char last = 0;
    // A time that was cut short would free a span that is in use, so the line must be whole.
    const bool sound = fscanf(file, "%32[0-9a-f] %15" SCNd64 "%c", end.token.data(), &end.time, &last) == 3 &&
                       last == '\n' && end.token[end.token.size() - 2] != '\0' &&
                       kMastodon.time().contains(end.time);
    FreeFile(file);
    if (!sound) {
        ereport(LOG, errmsg("idgen: ignoring damaged file \"%s\"", kFile));
    }
    return sound ? std::optional{end} : std::nullopt;
}

}  // namespace idgen::pg
