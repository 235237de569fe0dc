// What the tests of the library share.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include <idgen/idgen.hpp>

namespace idgen {

inline constexpr std::size_t kThreads = 8;

template <class Id>
bool strictly_increasing(const std::vector<Id>& ids) {
    return std::adjacent_find(ids.begin(), ids.end(), std::greater_equal<>{}) == ids.end();
}

// Has many threads call `make()` for a batch each. No ID may repeat, and each batch must increase.
template <class Make>
auto from_threads(Make make) {
    std::vector<decltype(make())> batches(kThreads);
    std::vector<std::thread> threads;
    threads.reserve(kThreads);
    for (auto& batch : batches) {
        threads.emplace_back([&] { batch = make(); });
    }
    decltype(make()) all;
    for (std::size_t i = 0; i < kThreads; ++i) {
        threads[i].join();
        EXPECT_TRUE(strictly_increasing(batches[i]));
        all.insert(all.end(), batches[i].begin(), batches[i].end());
    }
    std::sort(all.begin(), all.end());
    EXPECT_TRUE(strictly_increasing(all));
    return all;
}

// What `make()` gives in a child process.
template <class Make>
auto in_child(Make make, pid_t (*spawn)() = fork) {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe(ends.data()), 0);
    decltype(make()) result{};
    const pid_t child = spawn();
    if (child == 0) {
        result = make();
        _exit(write(ends[1], &result, sizeof result) == sizeof result ? 0 : 1);
    }
    close(ends[1]);
    EXPECT_EQ(::read(ends[0], &result, sizeof result), static_cast<ssize_t>(sizeof result));
    close(ends[0]);
    waitpid(child, nullptr, 0);
    return result;
}

template <class Failure, class Call>
std::string message_of(Call call) {
    try {
        call();
    } catch (const Failure& error) {
        return error.what();
    }
    return "";
}

}  // namespace idgen
