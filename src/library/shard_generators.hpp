// Generators whose IDs carry a shard or an address in place of a node. They behave as SnowflakeGenerator
// does.
#pragma once

#include "../core/formats/snowcrystal.hpp"
#include "snowflake_generator.hpp"

namespace idgen {

// The low 13 bits of an IPv4 or IPv6 address.
std::uint32_t instagram_shard_for(const std::string& address);

// The same, of this host's address: of that on `interface`, if one is named. Loopback and link-local
// addresses do not count, and IPv6 only where there is no IPv4. It refuses to choose among several shards.
std::uint32_t instagram_shard_of_host(std::string_view interface = {});

class InstagramGenerator : public SnowflakeGenerator {
public:
    explicit InstagramGenerator(std::int64_t shard, SnowflakeOptions options = {})
        : SnowflakeGenerator(NodeId{shard}, kInstagram, std::move(options)) {}
};

class SmallTimeIdGenerator {
public:
    explicit SmallTimeIdGenerator(std::int64_t shard = 0, std::int64_t shard_count = 1,
                                  SnowflakeOptions options = {});

    std::int64_t next_id();
    std::vector<std::int64_t> next_ids(std::size_t count) { return library::next_ids(*this, count); }

    // An ID for that instant, which next_id() never gives. The process remembers how many it has made for
    // each instant and does not repeat one, but nothing records them for the next process.
    std::int64_t id_at(Instant time);

    // These need no shard. The first gives the same ID for the same arguments.
    static std::int64_t hashed(Instant time, std::string_view utf8);
    static std::int64_t random(Instant time);

    const Layout& layout() const { return layout_; }

private:
    std::shared_ptr<library::ProcessSequencer> sequencer_;
    Layout layout_;
    std::uint32_t shard_;
};

class SnowCrystalGenerator {
public:
    using Value = SnowCrystal::Value;

    // Without a node, it takes one that is random and the process's own. A MAC address would be the same for
    // every process of a host.
    explicit SnowCrystalGenerator(std::optional<std::uint64_t> node = {}, SnowflakeOptions options = {});

    Value next_id();
    std::vector<Value> next_ids(std::size_t count) { return library::next_ids(*this, count); }

private:
    std::uint64_t node_;
    std::shared_ptr<library::ProcessSequencer> sequencer_;
};

namespace library {

std::uint64_t snowcrystal_node(std::optional<std::uint64_t> chosen);

}  // namespace library
}  // namespace idgen
