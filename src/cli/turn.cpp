#include "turn.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "core/clock.hpp"

namespace idgen::cli {
namespace {

constexpr const char* kPath = "/tmp/idgen.lock";
constexpr unsigned kLongestWaitSeconds = 30;

// In /tmp, Linux refuses O_CREAT for another user's file.
int open_for_all_users() {
    constexpr int kFlags = O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    const mode_t mask = umask(0);
    const int created = open(kPath, kFlags | O_CREAT | O_EXCL, 0666);
    umask(mask);
    return created >= 0 || errno != EEXIST ? created : open(kPath, kFlags);
}

bool lock_in_time(int file) {
    struct sigaction interrupt {};
    interrupt.sa_handler = [](int) {};
    sigaction(SIGALRM, &interrupt, nullptr);
    alarm(kLongestWaitSeconds);
    const bool locked = flock(file, LOCK_EX) == 0;
    alarm(0);
    return locked;
}

[[noreturn]] void fail(const char* cause) {
    throw Error{std::string{"without --mark-file or --registry, idgen must be able to lock and write "} +
                kPath + ": " + cause};
}

}  // namespace

Turn::Turn() : file_(open_for_all_users()) {
    struct stat found {};
    if (file_ < 0 || fstat(file_, &found) != 0) {
        fail(std::strerror(errno));
    }
    if (!S_ISREG(found.st_mode) || found.st_nlink > 1) {
        fail("it is not a file of its own");
    }
    if (!lock_in_time(file_)) {
        fail(errno == EINTR ? "another process holds it, and may be suspended" : std::strerror(errno));
    }
}

Turn::~Turn() {
    close(file_);
}

// Anyone can write the file, so a time that would stop this run is not believed.
DurableMark Turn::mark() const {
    UnixMs newest = 0;
    const bool usable = pread(file_, &newest, sizeof newest, 0) == sizeof newest && newest > 0 &&
                        newest <= wall_clock_ms() + ClockPolicy::kAutoLimitMs;
    return {.stored = usable ? newest : 0, .store = [](UnixMs /*record() is exact*/) {}};
}

void Turn::record(UnixMs newest) const {
    if (pwrite(file_, &newest, sizeof newest, 0) != sizeof newest) {
        fail(std::strerror(errno));
    }
}

}  // namespace idgen::cli
