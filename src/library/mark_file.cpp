#include "mark_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <system_error>

#include "errors.hpp"
#include "process.hpp"

namespace idgen {
namespace {

// In a program whose standard output is closed, a file with that number would be sent what it prints.
int above_standard_streams(int number) {
    if (number < 0 || number > STDERR_FILENO) {
        return number;
    }
    const int moved = fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(number);
    return moved;
}

class Descriptor {
public:
    Descriptor(const std::filesystem::path& path, int flags)
        : number(above_standard_streams(open(path.c_str(), flags | O_CLOEXEC, 0644))) {}
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() {
        if (number >= 0) {
            close(number);
        }
    }

    bool flush() const {
#ifdef F_FULLFSYNC
        return fcntl(number, F_FULLFSYNC) == 0;  // On macOS, fsync stops at the drive's cache.
#else
        return fsync(number) == 0;
#endif
    }

    const int number;
};

// The file holds the mark in eight bytes, which a disk writes whole.
class MarkFile {
public:
    explicit MarkFile(const std::filesystem::path& path) : path_(path), file_(path, O_RDWR | O_CREAT) {
        check(file_.number >= 0, "open");
        if (flock(file_.number, LOCK_EX | LOCK_NB) != 0) {
            check(errno == EWOULDBLOCK, "lock");
            fail("is in use; each process needs a node and a mark file of its own");
        }
        // A new file survives a crash only once its directory has been flushed.
        std::error_code ignored;
        const Descriptor directory{std::filesystem::canonical(path, ignored).parent_path(), O_RDONLY};
        const struct stat found = status();
        if (!S_ISREG(found.st_mode) ||
            (found.st_size != 0 &&
             (found.st_size != sizeof mark_ || pread(file_.number, &mark_, sizeof mark_, 0) != sizeof mark_ ||
              !kMastodon.time().contains(mark_)))) {
            fail("holds something other than a mark");
        }
        check(directory.number >= 0 && directory.flush(), "flush the directory of");
    }

    MarkFile(const MarkFile&) = delete;
    MarkFile& operator=(const MarkFile&) = delete;

    // Closing is not enough, since forked children share the lock. For the same reason a child leaves it
    // alone.
    ~MarkFile() {
        if (library::process_token() == process_) {
            flock(file_.number, LOCK_UN);
        }
    }

    UnixMs stored() const { return mark_; }

    // Several generators may have copies of one DurableMark, and one must not take back what another stored.
    void store(UnixMs mark) {
        if (library::process_token() != process_) {
            throw ForkError{};
        }
        const std::lock_guard one_writer{mutex_};
        if (status().st_nlink == 0) {
            fail("was deleted or replaced while in use");
        }
        if (mark > mark_) {
            check(pwrite(file_.number, &mark, sizeof mark, 0) == sizeof mark && file_.flush(), "write");
            mark_ = mark;
        }
    }

private:
    struct stat status() const {
        struct stat found {};
        check(fstat(file_.number, &found) == 0, "examine");
        return found;
    }

    void check(bool succeeded, const char* action) const {
        if (!succeeded) {
            const std::string cause = std::generic_category().message(errno);
            throw MarkFileError{std::string{"could not "} + action + " the mark file \"" + path_.string() +
                                "\": " + cause};
        }
    }

    [[noreturn]] void fail(const char* problem) const {
        throw MarkFileError{"the mark file \"" + path_.string() + "\" " + problem};
    }

    const std::filesystem::path path_;
    const library::ProcessToken process_ = library::process_token();
    const Descriptor file_;
    std::mutex mutex_;
    UnixMs mark_ = 0;
};

}  // namespace

DurableMark open_mark_file(const std::filesystem::path& path) {
    const auto file = std::make_shared<MarkFile>(path);
    return {.stored = file->stored(), .store = [file](UnixMs mark) { file->store(mark); }};
}

}  // namespace idgen
