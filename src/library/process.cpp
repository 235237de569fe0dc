#include "process.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <new>
#include <system_error>

namespace idgen::library {
namespace {

using Cell = std::atomic<ProcessToken>;

constinit Cell no_token{0};
// A child inherits this, so it takes a token that none of its ancestors had when they forked.
constinit std::atomic<ProcessToken> last_token{0};

// A cell that is zero again in a forked child. The kernel wipes it even after _Fork() or clone(), which run
// no handlers, and the handler covers systems that cannot. There is no lock here for a child to inherit.
Cell& own_cell() {
    Cell* cell = process_token_cell.load();
    if (cell != &no_token) {
        return *cell;
    }
    if (pthread_atfork(nullptr, nullptr, [] { process_token_cell.load()->store(0); }) != 0) {
        throw std::bad_alloc{};
    }
    void* page = mmap(nullptr, sizeof(Cell), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) {
        throw std::bad_alloc{};
    }
#ifdef MADV_WIPEONFORK
    madvise(page, sizeof(Cell), MADV_WIPEONFORK);
#endif
    if (!process_token_cell.compare_exchange_strong(cell, new (page) Cell{0})) {
        munmap(page, sizeof(Cell));  // Another thread was first.
    }
    return *process_token_cell.load();
}

}  // namespace

constinit std::atomic<Cell*> process_token_cell{&no_token};

ProcessToken assign_process_token() {
    Cell& cell = own_cell();
    ProcessToken none = 0;
    cell.compare_exchange_strong(none, ++last_token);
    return cell.load();
}

void reserve_standard_descriptors() {
    for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(number, F_GETFD) < 0 &&
            open("/dev/null", number == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0) {
            throw std::system_error{errno, std::generic_category(), "could not open /dev/null"};
        }
    }
}

}  // namespace idgen::library
