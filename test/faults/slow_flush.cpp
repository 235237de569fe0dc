// Preloaded into a server, this makes every flush take 100 ms.
#include <chrono>
#include <thread>

extern "C" int fsync(int /*file*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
    return 0;
}

extern "C" int fdatasync(int file) {
    return fsync(file);
}
