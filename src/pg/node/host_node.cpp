#include "pg/node/host_node.hpp"

#include <ifaddrs.h>
#include <net/if.h>
#ifdef __linux__
#include <netpacket/packet.h>
#endif

#include "pg/formats/random.hpp"
#include "pg/shmem/shared.hpp"

namespace idgen::pg {
namespace {

constexpr std::uint64_t kLocalBit = std::uint64_t{1} << 41;

// Zero if the interface has none.
std::uint64_t mac_address([[maybe_unused]] const ifaddrs& interface) {
    SnowCrystal::Address address{};
#ifdef __linux__
    if (interface.ifa_addr != nullptr && interface.ifa_addr->sa_family == AF_PACKET) {
        const auto* link = reinterpret_cast<const sockaddr_ll*>(interface.ifa_addr);
        if (link->sll_halen == address.size()) {
            std::copy_n(link->sll_addr, address.size(), address.begin());
        }
    }
#endif
    return SnowCrystal::node_of_address(address);
}

// Prefers an address that its maker assigned, then an interface that is up, then the first.
std::uint64_t best_mac_address() {
    ifaddrs* interfaces = nullptr;
    if (getifaddrs(&interfaces) != 0) {
        return 0;
    }
    std::uint64_t best = 0;
    int best_rank = 0;
    for (const ifaddrs* interface = interfaces; interface != nullptr; interface = interface->ifa_next) {
        const std::uint64_t address = mac_address(*interface);
        const int rank =
            1 + ((address & kLocalBit) == 0 ? 2 : 0) + ((interface->ifa_flags & IFF_UP) != 0 ? 1 : 0);
        if (address != 0 && rank > best_rank) {
            best = address;
            best_rank = rank;
        }
    }
    freeifaddrs(interfaces);
    return best;
}

}  // namespace

std::uint64_t host_node() {
    std::atomic<std::uint64_t>& node = shared().host_node;
    if (std::uint64_t none = 0; node == none) {
        const std::uint64_t address = best_mac_address();
        node.compare_exchange_strong(none, address != 0 ? address
                                                        : (random_bits() & low_bits(SnowCrystal::kNodeBits)) |
                                                              SnowCrystal::kMulticastBit);
    }
    return node;
}

}  // namespace idgen::pg
