#include "libpq.hpp"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace idgen::libpq {
namespace {

#if defined(__APPLE__)
constexpr const char* kFileName = "libpq.5.dylib";
#elif defined(__OpenBSD__)
constexpr const char* kFileName =
    "libpq.so";  // It numbers libraries itself, and its loader picks the newest.
#else
constexpr const char* kFileName = "libpq.so.5";
#endif

void* open_library(const char* directory) {
    void* library = dlopen(kFileName, RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr && directory != nullptr) {
        library = dlopen((std::string{directory} + '/' + kFileName).c_str(), RTLD_NOW | RTLD_LOCAL);
    }
    if (library == nullptr) {
        throw std::runtime_error{std::string{"could not load libpq: "} + dlerror()};
    }
    return library;
}

}  // namespace

const Functions& Functions::load(const char* directory) {
    static const Functions loaded{open_library(directory)};
    return loaded;
}

void* Functions::find(const char* name) const {
    void* address = dlsym(library, name);
    if (address == nullptr) {
        throw std::runtime_error{std::string{"libpq is too old: it lacks "} + name};
    }
    return address;
}

}  // namespace idgen::libpq
