// A durable mark in a file.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>

#include <idgen/idgen.hpp>

// The file holds eight bytes, which a disk writes whole. It stays open and locked until the process ends, so
// a second process cannot take the same mark.
inline idgen::DurableMark mark_in_file(const std::filesystem::path& path) {
    const auto check = [path](bool succeeded, const char* what) {
        if (!succeeded) {
            throw std::system_error{errno, std::generic_category(), what + path.string()};
        }
    };
    const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    check(file >= 0, "could not open ");
    check(flock(file, LOCK_EX | LOCK_NB) == 0, "could not lock ");

    // A new file survives a crash only once its directory has been flushed.
    const int directory = open(std::filesystem::canonical(path).parent_path().c_str(), O_RDONLY);
    check(directory >= 0 && fsync(directory) == 0 && close(directory) == 0,
          "could not flush the directory of ");

    idgen::UnixMs stored = 0;
    errno = EINVAL;
    const off_t size = lseek(file, 0, SEEK_END);
    check(size == 0 || (size == sizeof stored && pread(file, &stored, sizeof stored, 0) == size),
          "could not read a mark from ");

    return {.stored = stored, .store = [=](idgen::UnixMs mark) {
                check(pwrite(file, &mark, sizeof mark, 0) == sizeof mark && fdatasync(file) == 0,
                      "could not write ");
            }};
}
