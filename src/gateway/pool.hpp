// The connections to the database. They are opened on demand and handed out in order of arrival.
#pragma once

#include <memory>

#include "gateway/session.hpp"

namespace idgen::gateway {

class Pool {
public:
    struct Usage {
        std::size_t idle;
        std::size_t busy;
        std::size_t waiting;
        // Whether a statement would now have to wait for another one to end.
        bool saturated;
    };

    enum class Turn { kLast, kFirst };

    explicit Pool(const DatabaseOptions& options);
    ~Pool();
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;

    // Runs one statement, or throws Failure by the deadline. If the connection turns out to be dead or
    // read-only, the statement runs again on a new one, which is safe: IDs that nobody received are only a
    // gap. An abandoned statement is cancelled, and its connection stays busy until it has ended.
    Rows run(const std::function<Statement(Edition)>& statement_for, Deadline deadline, Turn turn);

    Usage usage() const;

private:
    class State;
    // Shared with the thread that connects, which cannot be interrupted and so may outlive the pool.
    std::shared_ptr<State> state_;
};

}  // namespace idgen::gateway
