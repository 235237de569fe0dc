// Fleets of servers on a simulated network and simulated clocks, running the real lease driver, holder,
// registry, mark and draw(). The checks look only at the IDs that came out.
#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <memory>
#include <random>
#include <vector>

#include "core/sequencing/lease_driver.hpp"
#include "core/sequencing/lease_registry.hpp"
#include "core/sequencing/mark.hpp"

namespace idgen {
namespace {

constexpr UnixMs kStart = 1'800'000'000'000;
constexpr std::int64_t kStepMs = 250;
constexpr std::int64_t kTermMs = 8000;
constexpr std::int64_t kSkewMs = 180'000;
constexpr LaneShape kShape{1, 2};

// Stands for a LeaseToken in maps.
using Token = std::size_t;

Token short_token(const LeaseToken& token) {
    return std::hash<std::string_view>{}(token.data());
}

// Each breaks one thing that the driver relies on.
enum class Bug {
    none,
    clones_take_memory,
    lease_returned_at_the_clock,
    floor_ignored,
};

// What a copy of a data directory has.
struct Disk {
    int key = 0;
    NodeWish wish;
    bool count_on = false;
    UnixMs mark = 0;
    std::optional<LeaseEnd> undelivered;
};

// What a crash loses.
struct Memory {
    int run = 0;  // 0 while the server is down
    LeaseToken token{};
    std::optional<LeaseEnd> undelivered;
    LeaseHolder holder;
    std::optional<Mark> mark;
    std::array<std::uint64_t, 2> lanes{};
    UnixMs worker_sleeps_until = 0;
    // A backend's copy of its terms.
    std::optional<NodeGrant> copy;
    bool copy_is_stale = false;
};

struct Server {
    Disk disk;
    Memory memory;
    std::int64_t skew_ms = 0;
    UnixMs worker_paused_until = 0;
    UnixMs last_id_at = 0;
};

struct Use {
    int run;
    UnixMs first, last;
};

class Registry {
public:
    RegistryAnswer acquire(Token token, int key, const LeaseRequest& request, UnixMs now) {
        LeaseRecord* record = find(token);
        if (LeaseRecord::too_far_ahead(request, now) || (record != nullptr && record->returned)) {
            return {.problem = {"refused"}};
        }
        if (record != nullptr) {
            record->renew(request, now);
        } else if (record = claim(token, key, request, now); record == nullptr) {
            return {.problem = {"no node"}, .no_lease = true};
        }
        return {.grant = {record->node, record->span}};
    }

    void take_back(const LeaseEnd& end, UnixMs now) {
        if (LeaseRecord* record = find(short_token(end.token)); record != nullptr && !record->returned) {
            record->take_back(end.time, now);
        }
    }

    LeaseRecord* find(Token token) {
        const auto node = nodes_.find(token);
        return node != nodes_.end() ? &rows_[node->second].record : nullptr;
    }

private:
    struct Row {
        LeaseRecord record;
        Token token = 0;
        int key = 0;
    };

    LeaseRecord* claim(Token token, int key, const LeaseRequest& request, UnixMs now) {
        std::optional<std::uint32_t> node = request.wish.exactly;
        if (!node) {
            known_.clear();
            for (auto row = rows_.begin(); row != rows_.end() && row->first < request.wish.pool_end();
                 ++row) {
                known_.push_back({row->second.record, row->second.key == key ? 1 : 0});
            }
            node = choose_node(known_, request, now);
        }
        if (!node) {
            return nullptr;
        }
        Row& row = rows_.try_emplace(*node, Row{{.node = *node}}).first->second;
        if (!row.record.available(request, now)) {
            return nullptr;
        }
        row.record.grant(request, now);
        nodes_.erase(std::exchange(row.token, token));
        nodes_[token] = *node;
        row.key = key;
        return &row.record;
    }

    std::map<std::uint32_t, Row> rows_;
    std::map<Token, std::uint32_t> nodes_;
    std::vector<NodeCandidate> known_;
};

// Does for draw() what a backend does. Where that would sleep, the client cancels.
struct Backend {
    Server& server;
    UnixMs now;
    // It checked its copy of the terms just before they were called in.
    bool descheduled;
    Lane lane{};
    bool cancelled = false;

    bool refresh(std::optional<UnixMs> needed) {
        Memory& memory = server.memory;
        const std::optional<NodeGrant> grant = memory.holder.lend(needed, now);
        if (!grant || (needed && *needed > grant->window.ceiling)) {
            memory.copy.reset();
            return false;
        }
        Mark mark = Mark::reconcile(memory.mark, server.disk.mark, now);
        if (needed) {
            mark = mark.reserve(*needed, [&](UnixMs value) { server.disk.mark = value; });
        }
        memory.mark = mark;
        memory.copy = {grant->node, mark.window.within(grant->window)};
        memory.copy_is_stale = false;
        return true;
    }

    std::uint64_t& stored_lane() const {
        return server.memory.lanes[server.memory.mark && server.memory.mark->ahead ? 1 : 0];
    }

    Terms<> terms() {
        Memory& memory = server.memory;
        if (!memory.copy || (memory.copy_is_stale && !descheduled)) {
            refresh(std::nullopt);
        }
        if (cancelled || !memory.copy) {
            lane = 0;
            return {&lane, kShape, {0, 3}, TimeRange{0, 1, 1}, {}, {}};
        }
        lane = stored_lane();
        return {&lane, kShape, {0, 3}, kTwitter.time(), memory.copy->window, {5, server.disk.count_on}};
    }
    static bool terms_hold() { return true; }
    bool extend(UnixMs time) { return refresh(time); }
    std::int64_t now_us() const { return now * 1000; }
    static std::int64_t monotonic_us() { return 0; }
    void pause(std::int64_t /*us*/) { cancelled = true; }
    static void note(Event /*event*/, std::int64_t /*ms*/) {}
};

class Fleet {
public:
    std::map<std::string_view, int> events;

    Fleet(std::uint64_t seed, std::size_t size, unsigned bits, Bug bug = Bug::none)
        : random_(seed), servers_(size), bits_(bits), bug_(bug) {
        for (Server& server : servers_) {
            replace(server);
            start(server);
        }
    }

    void run_with_faults(std::int64_t duration_ms) {
        for (const UnixMs end = now_ + duration_ms; now_ < end;) {
            if (chance(200)) {
                registry_down_until_ = now_ + below(2 * kTermMs);
            }
            for (Server& server : servers_) {
                if (chance(60)) {
                    disturb(server);
                }
            }
            step();
        }
    }

    // With sound clocks and network, and a node for everyone, how many servers come to generate by
    // themselves.
    std::size_t recover() {
        now_ += 4 * kSkewMs + kTermMs;
        for (Server& server : servers_) {
            server.skew_ms = 0;
            server.disk.wish = {std::nullopt, bits_ + 2};
            if (server.memory.run == 0) {
                start(server);
            }
        }
        faulty_ = false;
        const UnixMs since = now_;
        while (now_ < since + 3 * kTermMs) {
            step();
        }
        return static_cast<std::size_t>(
            std::count_if(servers_.begin(), servers_.end(),
                          [&](const Server& server) { return server.last_id_at >= since; }));
    }

    // How often two runs of servers used one node at overlapping ID times, or an ID came twice.
    int collisions() {
        std::sort(ids_.begin(), ids_.end());
        int found = static_cast<int>(ids_.end() - std::unique(ids_.begin(), ids_.end()));
        std::map<std::uint32_t, std::vector<Use>> by_node;
        for (const auto& [key, use] : uses_) {
            std::vector<Use>& earlier = by_node[std::get<0>(key)];
            for (const Use& other : earlier) {
                found += other.run != use.run && other.first <= use.last && use.first <= other.last ? 1 : 0;
            }
            events["handover"] += earlier.empty() ? 0 : 1;
            earlier.push_back(use);
        }
        events["node"] = static_cast<int>(by_node.size());
        return found;
    }

private:
    struct Message {
        UnixMs until;
        Token token;
        int key;
        LeaseRequest request;
        std::optional<LeaseEnd> end;
    };

    // What LeaseDriver needs.
    struct Worker {
        Fleet& fleet;
        Server& server;
        LeaseDriver<Worker> driver{*this};

        NodeWish wish() const { return server.disk.wish; }
        static std::int64_t term_ms() { return kTermMs; }
        UnixMs now_ms() const { return fleet.clock(server); }
        std::int64_t monotonic_ms() const { return fleet.now_; }
        std::uint64_t random_bits() const { return fleet.random_(); }

        LeaseHolder holder() const { return server.memory.holder; }
        template <class Change>
        void change_holder(Change&& change) const {
            server.memory.copy_is_stale |= change(server.memory.holder);
        }
        LeaseToken& token() const { return server.memory.token; }
        std::optional<LeaseEnd>& undelivered() const { return server.memory.undelivered; }
        void save_undelivered() const { server.disk.undelivered = undelivered(); }

        RegistryAnswer acquire(const LeaseToken& token, const LeaseRequest& request) const {
            return fleet.send({0, short_token(token), server.disk.key, request, std::nullopt});
        }
        RegistryAnswer give_back(LeaseEnd end, Urgency /*urgency*/) const {
            end.time = fleet.bug_ == Bug::lease_returned_at_the_clock ? now_ms() : end.time;
            return fleet.send({0, 0, 0, {}, end});
        }
        static void set_problem(const LeaseProblem& /*problem*/) {}
        static void log(LeaseNews /*news*/, const RegistryAnswer& /*answer*/) {}
    };

    std::int64_t below(std::int64_t limit) {
        return static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(limit));
    }
    bool chance(std::int64_t one_in) { return below(one_in) == 0; }
    Server& any_server() { return servers_[random_() % servers_.size()]; }
    UnixMs clock(const Server& server) const { return now_ + server.skew_ms; }
    std::int64_t any_skew() {
        return chance(2) ? below(2 * kTermMs) - kTermMs : below(2 * kSkewMs) - kSkewMs;
    }

    void replace(Server& server) {
        server = {};
        server.disk.key = ++serial_;
        server.disk.count_on = chance(2);
        server.disk.wish.bits = chance(20) ? kJs53.node_bits : bits_;
        if (chance(10)) {
            server.disk.wish.exactly = static_cast<std::uint32_t>(random_() % servers_.size());
        }
        server.skew_ms = chance(4) ? any_skew() : 0;
    }

    void start(Server& server) {
        server.memory = {};
        server.memory.run = ++serial_;
        server.memory.undelivered = server.disk.undelivered;
        workers_[&server].reset(new Worker{*this, server});
    }

    LeaseDriver<Worker>& driver(const Server& server) { return workers_.at(&server)->driver; }

    void disturb(Server& server) {
        const Token token = short_token(server.memory.token);
        if (server.memory.run == 0) {
            return start(server);
        }
        switch (below(8)) {
            case 0:
                ++events["clean stop"];
                driver(server).stop();
                generate(server, true);
                server.memory = {};
                break;
            case 1:
                ++events["crash"];
                server.memory = {};
                if (LeaseRecord* record = registry_.find(token); record != nullptr && steady_[token]) {
                    ++events["operator's release"];
                    record->release(chance(2), now_);
                }
                break;
            case 2: {
                ++events["clone"];
                const Server original = any_server();
                server.disk = original.disk;
                start(server);
                if (bug_ == Bug::clones_take_memory && original.memory.run != 0) {
                    server.memory = original.memory;
                    server.memory.run = ++serial_;
                }
                break;
            }
            case 3:
                ++events["pause"];
                server.worker_paused_until = now_ + below(3 * kTermMs);
                break;
            case 4:
                ++events["clock step"];
                server.skew_ms = chance(2) ? any_skew() : 0;
                steady_[token] = false;
                break;
            case 5:
                ++events["worker restart"];
                driver(server).stop();
                driver(server).hurry();
                break;
            case 6:
                ++events["replacement"];
                replace(server);
                break;
            default:
                server.disk.mark = std::max(server.disk.mark, clock(server) + below(kTermMs));  // a restore
                server.memory.copy.reset();
        }
    }

    RegistryAnswer deliver(const Message& message) {
        if (message.end) {
            registry_.take_back(*message.end, now_);
            return {};
        }
        RegistryAnswer answer = registry_.acquire(message.token, message.key, message.request, now_);
        steady_[message.token] = answer.succeeded() && message.until == 0;
        events["refusal"] += answer.no_lease ? 1 : 0;
        answer.grant.window.floor = bug_ == Bug::floor_ignored ? 0 : answer.grant.window.floor;
        return answer;
    }

    // A message that gets no answer may have arrived, or may arrive much later.
    RegistryAnswer send(const Message& message) {
        if (faulty_ && chance(20)) {
            ++events["late message"];
            delayed_.push_back(message);
            delayed_.back().until = now_ + below(2 * kTermMs);
        } else if (now_ >= registry_down_until_) {
            const RegistryAnswer answer = deliver(message);
            if (!faulty_ || !chance(20)) {
                return answer;
            }
            ++events["lost answer"];
        }
        return {.problem = {"no answer"}};
    }

    void generate(Server& server, bool descheduled) {
        Backend backend{server, clock(server), descheduled};
        const Drawn drawn = draw(backend);
        events["lease over"] += drawn.status == Drawn::Status::window_closed ? 1 : 0;
        const std::optional<NodeGrant>& terms = server.memory.copy;
        if (drawn.status != Drawn::Status::ok || !terms) {
            return;
        }
        backend.stored_lane() = backend.lane;
        server.last_id_at = now_;
        const UnixMs time = drawn.slot.tick;
        if (time > clock(server)) {
            ++events["ID counted on"];
            steady_[short_token(server.memory.token)] = false;
        }
        ids_.emplace_back(terms->node, backend.lane);
        Use& use = uses_
                       .try_emplace({terms->node, server.memory.run, terms->window.floor},
                                    Use{server.memory.run, time, time})
                       .first->second;
        use = {use.run, std::min(use.first, time), std::max(use.last, time)};
    }

    void step() {
        now_ += kStepMs;
        std::erase_if(delayed_, [&](const Message& message) {
            if (message.until <= now_) {
                deliver(message);
            }
            return message.until <= now_;
        });
        for (Server& server : servers_) {
            UnixMs& sleeps_until = server.memory.worker_sleeps_until;
            if (server.memory.run != 0 && now_ >= std::max(server.worker_paused_until, sleeps_until)) {
                sleeps_until = now_ + driver(server).step();
            }
            if (server.memory.run != 0 && chance(3)) {
                generate(server, chance(4));
            }
        }
    }

    std::mt19937_64 random_;
    std::vector<Server> servers_;
    unsigned bits_;
    Bug bug_;
    bool faulty_ = true;  // whether the network loses and delays messages
    std::map<const Server*, std::unique_ptr<Worker>> workers_;
    UnixMs now_ = kStart;
    UnixMs registry_down_until_ = 0;
    int serial_ = 0;
    Registry registry_;
    std::deque<Message> delayed_;
    // Whether a holder's time has run evenly since the registry last heard it, as an operator's release
    // assumes.
    std::map<Token, bool> steady_;
    std::vector<std::pair<std::uint32_t, std::uint64_t>> ids_;
    std::map<std::tuple<std::uint32_t, int, UnixMs>, Use> uses_;
};

TEST(LeaseSimulation, ThousandAndTwentyFourServersWithChurnNeverCollide) {
    Fleet fleet{1, 1024, 11};
    fleet.run_with_faults(60'000);
    EXPECT_EQ(fleet.recover(), 1024U);
    EXPECT_EQ(fleet.collisions(), 0);
    EXPECT_GE(fleet.events["node"], 1024);
    for (const std::string_view event :
         {"clean stop", "crash", "operator's release", "clone", "pause", "clock step", "worker restart",
          "replacement", "late message", "lost answer", "refusal", "lease over", "ID counted on",
          "handover"}) {
        EXPECT_GE(fleet.events[event], 50) << event;
    }
}

// With more servers than nodes, a node changes hands the moment that it can.
TEST(LeaseSimulation, ServersThatCompeteForFewNodesNeverCollide) {
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
        Fleet fleet{seed, 10, 3};
        fleet.run_with_faults(240'000);
        ASSERT_EQ(fleet.recover(), 10U) << "seed " << seed;
        ASSERT_EQ(fleet.collisions(), 0) << "seed " << seed;
    }
}

// The first is a limit of leases. All show that the checks can fail.
TEST(LeaseSimulation, PlantedBugsCollide) {
    for (const Bug bug : {Bug::clones_take_memory, Bug::lease_returned_at_the_clock, Bug::floor_ignored}) {
        int collisions = 0;
        for (std::uint64_t seed = 0; seed < 100 && collisions == 0; ++seed) {
            Fleet fleet{seed, 10, 3, bug};
            fleet.run_with_faults(240'000);
            collisions = fleet.collisions();
        }
        EXPECT_GT(collisions, 0) << "bug " << static_cast<int>(bug);
    }
}

// The rules that decide only who waits and who gets which node.

constexpr LeaseRequest kRequest{{}, std::nullopt, kStart, kStart, 600'000};

LeaseRecord granted(std::uint32_t node) {
    LeaseRecord record{.node = node};
    record.grant(kRequest, kStart);
    return record;
}

TEST(LeasePool, GivesTheLowestNodesFirstZeroLastAndNoLayoutsHighest) {
    std::vector<NodeCandidate> known;
    while (const auto node = choose_node(known, kRequest, kStart)) {
        ASSERT_EQ(*node, known.size() == 1021 ? 0 : known.size() + (known.size() >= 14 ? 2 : 1));
        known.insert(*node == 0 ? known.begin() : known.end(), {granted(*node)});
    }
    EXPECT_EQ(known.size(), 1022U);

    std::vector<std::uint32_t> left_out;
    for (std::uint32_t node = 0; node < 65536; ++node) {
        if (!NodeWish{std::nullopt, 16}.accepts(node)) {
            left_out.push_back(node);
        }
    }
    EXPECT_EQ(left_out, (std::vector<std::uint32_t>{15, 1023, 8191, 65535}));
}

TEST(LeasePool, KeepsAReturnedNodeForItsServerForADay) {
    std::vector<NodeCandidate> known{{granted(1)}};
    known[0].record.take_back(kStart, kStart);
    EXPECT_EQ(choose_node(known, kRequest, kStart + 86'399'000), 2U);
    EXPECT_EQ(choose_node(known, kRequest, kStart + 86'400'000), 1U);
    known[0].likeness = 1;
    EXPECT_EQ(choose_node(known, kRequest, kStart), 1U);
}

TEST(LeaseRelease, WaitsForAMissedRenewalUnlessForced) {
    LeaseRecord record = granted(0);
    record.release(false, kStart + 1000);
    EXPECT_TRUE(record.held(kStart + 44'999));
    EXPECT_FALSE(record.held(kStart + 45'000));
    EXPECT_EQ(record.span.ceiling, kStart + 46'000);
    record.release(true, kStart + 2000);
    EXPECT_FALSE(record.held(kStart + 2000));
    EXPECT_EQ(record.span.ceiling, kStart + 3000);
}

TEST(LeaseHolder, StartsANewNodeBeyondTheIdsOfTheLast) {
    LeaseHolder holder;
    holder.accept({9, {kStart - 1, kStart + 600'000}}, kStart);
    holder.lend(kStart, kStart);
    EXPECT_TRUE(holder.accept({2, {kStart - 5000, kStart + 600'000}}, kStart));
    EXPECT_GE(holder.lease().value_or(NodeGrant{}).window.floor, kStart);
}

TEST(LeaseHolder, LendsNothingOfASpanThatAWrongClockPutAhead) {
    LeaseHolder holder;
    holder.accept({0, {kStart + 300'000, kStart + 900'000}}, kStart + 300'000);
    EXPECT_FALSE(holder.lend(std::nullopt, kStart));
    EXPECT_TRUE(holder.unwanted({}, kStart));
}

}  // namespace
}  // namespace idgen
