// The node of a generator that was given none.
//
// Nothing tells every copy of a database from its original, but every copy is started anew. So a node is
// drawn at each start, and stored where copies carry it. The next draw avoids the stored one.
#pragma once

#include "sequencer.hpp"

namespace idgen {

// One number that gives a node in every layout. It is stored, so node_in() must never change.
struct AutomaticNode {
    std::uint64_t number = 0;  // below 2^63; 0 if none was drawn

    constexpr bool operator==(const AutomaticNode&) const = default;

    // In the upper half of the field, which set and leased nodes rarely reach, and below its highest value,
    // which backdated IDs have. The shift keeps the widths independent of each other, though 7 divides 511.
    constexpr std::uint32_t node_in(unsigned node_bits) const {
        if (node_bits < 2 || is_zero()) {
            return 0;
        }
        const std::uint64_t half = std::uint64_t{1} << (node_bits - 1);
        return static_cast<std::uint32_t>(half + (number >> (Layout::kMaxNodeBits - node_bits)) % (half - 1));
    }

    // A shard is an address, so it is never drawn.
    constexpr std::uint32_t node_in(const Layout& layout) const {
        return layout == kInstagram ? 0 : node_in(layout.node_bits);
    }

    // Whether the two are alike in any field that has room for a choice.
    constexpr bool meets(const AutomaticNode& other) const {
        for (unsigned bits = 3; bits <= Layout::kMaxNodeBits; ++bits) {
            if (node_in(bits) == other.node_in(bits)) {
                return true;
            }
        }
        return false;
    }

    // `start` is a random number that stands for one start of one generator. The same arguments give the same
    // node, so it can be told before it is stored. A field of three bits has room to avoid two.
    static constexpr AutomaticNode draw(std::uint64_t start, AutomaticNode previous = {0},
                                        AutomaticNode other = {0}) {
        for (std::uint64_t attempt = previous.is_of(start) ? previous.attempt() + 1 : 1;; ++attempt) {
            const AutomaticNode node = of(start, attempt & kLastAttempt);
            if (!node.is_zero() && !node.meets(previous) && !node.meets(other)) {
                return node;
            }
        }
    }

    // Node 0 in every layout, for the rest of a start in which IDs were made before any node was drawn.
    static constexpr AutomaticNode zero(std::uint64_t start) { return of(start, 0); }
    constexpr bool is_zero() const { return attempt() == 0; }

    constexpr bool is_of(std::uint64_t start) const { return *this == of(start, attempt()); }

private:
    // The number of the attempt lies above random bits that follow from it and from the start.
    static constexpr unsigned kRandomBits = 47;
    static constexpr std::uint64_t kLastAttempt = 0xFFFF;

    constexpr std::uint64_t attempt() const { return number >> kRandomBits; }
    static constexpr AutomaticNode of(std::uint64_t start, std::uint64_t attempt) {
        return {attempt << kRandomBits | (scramble(scramble(start) + attempt) & low_bits(kRandomBits))};
    }
};

}  // namespace idgen
