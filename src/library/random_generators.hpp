// The other generators that randomness keeps unique. Like UuidV7Generator, they need no node and no mark.
#pragma once

#include "../core/formats/ksuid.hpp"
#include "../core/formats/nanoid.hpp"
#include "../core/formats/objectid.hpp"
#include "../core/formats/timeid.hpp"
#include "tail_generator.hpp"

namespace idgen {

using TimeIdGenerator = library::TailGenerator<TimeId>;
using KsuidGenerator = library::TailGenerator<Ksuid>;

// The machine and process fields are random, and new in a forked child.
class ObjectIdGenerator {
public:
    using Value = ObjectId::Value;

    ObjectIdGenerator();

    Value next_id();
    std::vector<Value> next_ids(std::size_t count) { return library::next_ids(*this, count); }

    static Instant created_at(const Value& id) { return library::instant(ObjectId::time_of(id)); }

private:
    alignas(library::kCacheLine) std::atomic<std::uint64_t> lane_{0};
    std::atomic<std::uint64_t> origin_;
    std::atomic<library::ProcessToken> owner_;
};

// An XID is an ObjectID in another text, which to_string<Xid>() writes.
using XidGenerator = ObjectIdGenerator;

class TypeIdGenerator {
public:
    explicit TypeIdGenerator(std::string prefix = {});

    std::string next_id();
    std::vector<std::string> next_ids(std::size_t count) { return library::next_ids(*this, count); }

private:
    UuidV7Generator uuids_;
    std::string prefix_;
};

Uuid::Value make_uuid_v4();

// The alphabet is 2 or more different ASCII characters. An empty one is that of URL-safe Base64.
std::string make_nanoid(std::size_t size = NanoId::kDefaultSize, std::string_view alphabet = {});

namespace library {

std::string checked_prefix(std::string prefix);

}  // namespace library
}  // namespace idgen
